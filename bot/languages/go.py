"""Go. `go test` is read from its stream of JSON events."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from bot.core.process import Finished
from bot.languages.base import Language
from bot.languages.checker import Checker, Finding, Formatter, Printed, Replacement
from bot.languages.report import COMMAND, Report, Result, TestStatus
from bot.languages.runner import Launch, Order, Package, Runner, failure
from bot.languages.shell import with_arguments

MAX_NAMES = 500
_STATUSES: dict[str, TestStatus] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FRAMING = re.compile(r"\s*(?:=== \w+|--- \w+:|(?:PASS|FAIL|ok)\b|exit status|# )")
_CRASH = re.compile(r"(?m)^(?:panic|fatal error): ")


class Go(Runner):
    languages = ("go",)
    starts = r"\bgo\s+test(?=\s|$)"

    def detect(self, package: Package) -> str | None:
        return "go test ./..." if "go.mod" in package.files else None

    def launch(self, command: str, order: Order) -> Launch:
        names = sorted({test.partition("::")[2].partition("[")[0] for test in order.only})
        wish = [f"-run=^({'|'.join(names)})$"] if 0 < len(names) <= MAX_NAMES else []
        # `-count` keeps Go from repeating an earlier result.
        arguments = ["-json", "-count=1", *wish, *["-failfast"] * order.fail_fast]
        arguments += [f"-timeout={2 * order.patience}s"] * bool(order.patience)  # for a whole package
        env = {"GOCACHE": str(order.cache / "go"), "GOPROXY": "off"} if order.sandbox_cwd else {}
        return Launch(with_arguments(command, self.starts, lambda: arguments), env)

    def read(self, order: Order, finished: Finished) -> Report | None:
        output: dict[tuple[str, str], list[str]] = defaultdict(list)
        endings: dict[tuple[str, str], str] = {}
        compiler, transcript = [], []
        for event in _events(finished.output):
            key, action = (event.get("Package", ""), event.get("Test", "")), event.get("Action")
            transcript.append(event.get("Output", ""))
            if action == "build-output":
                compiler.append(event["Output"])
            elif action == "output" and not _FRAMING.match(event["Output"]):
                for owner in {key, (key[0], key[1].partition("/")[0])}:  # a test fails for what its subtests say
                    output[owner].append(event["Output"])
            elif action in ("start", "run", *_STATUSES) and endings.get(key) != "fail":
                endings[key] = action
        if not endings:
            return None
        tests = {
            _name(*key): failure("".join(output[key]), _STATUSES[action])
            if action == "fail"
            else Result(_STATUSES[action])
            for key, action in endings.items()
            if key[1] and action in _STATUSES
        }
        said: dict[str, list[str]] = defaultdict(list)
        for (package, test), lines in output.items():
            said[package] += lines if "/" not in test and endings.get((package, test)) not in ("pass", "skip") else []
        cut_short = {package for (package, _), action in endings.items() if action not in _STATUSES}
        explained = {package for (package, test), action in endings.items() if test and action == "fail"}
        for (package, test), action in endings.items():
            text = "".join(said[package]) if not test else ""
            crash = _CRASH.search(text)
            # A panic or a compile error leaves the package's other tests unrun.
            if not test and (package in cut_short or (action == "fail" and (crash or package not in explained))):
                errors = "".join(line for line in compiler if not line.startswith("# "))
                reason = text[crash.start() :] if crash else text or errors or "the tests stopped early"
                tests[f"{package}: {COMMAND}"] = failure(reason)
        return Report(tests, output="".join(transcript))


def _events(output: str) -> Iterator[dict[str, Any]]:
    for line in output.split("\n"):
        try:
            event = json.loads(line) if line.startswith('{"') else None
        except ValueError:
            event = None
        # Before Go 1.24, the compiler's messages come as plain text.
        yield event or {"Action": "build-output", "Output": line + "\n"}


def _name(package: str, test: str) -> str:
    """A test's id. A subtest is written like a parameter, since its name may be made at run time."""
    parent, _, subtest = test.partition("/")
    return f"{package}::{parent}[{subtest}]" if subtest else f"{package}::{parent}"


class Vet(Checker):
    def detect(self, package: Package) -> str | None:
        return 'GOCACHE="$BOT_CACHE/go" go vet -json ./... 2>&1'

    def read(self, printed: Printed) -> Iterator[Finding]:
        """Each package gets a JSON object, or else the compiler's messages."""
        objects = re.compile(r"(?ms)^\{$.*?^\}")
        yield from super().read(replace(printed, text=objects.sub("", printed.text).replace("vet: ", "")))
        reports = (report for text in objects.findall(printed.text) for report in json.loads(text).values())
        for rule, entries in (pair for report in reports for pair in report.items()):
            for entry in entries if isinstance(entries, list) else ():
                path, line, _ = entry["posn"].rsplit(":", 2)
                edits = [edit for fix in entry.get("suggested_fixes", [])[:1] for edit in fix["edits"]]
                at = partial(printed.position, path, encoding="utf-8")
                fix = tuple(Replacement(at(edit["start"]), at(edit["end"]), edit["new"]) for edit in edits)
                is_local = all(edit["filename"] == path for edit in edits)
                yield Finding(self.name, rule, path, int(line), int(line), entry["message"], fix if is_local else ())


GO = Language(
    name="go",
    suffixes=(".go",),
    grammar="tree_sitter_go:language",
    query="""
        (function_declaration name: (_) @name body: (_) @body) @function
        (method_declaration
            receiver: (parameter_list (parameter_declaration type: (_) @receiver)) name: (_) @name body: (_) @body
        ) @function
        (source_file (type_declaration (_ name: (_) @name)) @variable)
        (source_file [(var_declaration (var_spec name: (_) @name)) (const_declaration (_ name: (_) @name))] @variable)
        (import_declaration) @import
        (import_spec) @imported
        (comment) @comment
        (raw_string_literal) @string
    """,
    line_comment="//",
    probe='if ARMED == 1 { panic("bot-probe" + "-reached") };',
    heading=("package_clause",),
    import_form="import {}",
    unused_imports_fail=True,
    obvious_imports=(('import "{}"', "bytes errors fmt io maps math regexp slices sort strconv strings time unicode"),),
    exits=r"\b(?:os|syscall)\.Exit\b|\bruntime\.Goexit\b",
    test_machinery=r"\btesting\.",
    checkers=(Vet("go vet", ("go.mod",)),),
    formatters=(Formatter("gofmt -w"),),
    runners=(Go(),),
)
