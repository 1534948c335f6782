"""Rust. `cargo test` is read from its text, since stable Rust has no other report."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from bot.core.process import Finished
from bot.languages.base import Language
from bot.languages.checker import Checker, Finding, Formatter, Position, Printed, Replacement
from bot.languages.report import COMMAND, Report, Result
from bot.languages.runner import Launch, Order, Package, Runner, failure, numbered, unnumbered
from bot.languages.shell import with_arguments

MAX_NAMES = 500
DOCS = "doc"
_WORKSPACE = r"(?m)^\[workspace\b"
_PLAIN = re.compile(r"cargo test(?: --(?:workspace|all|all-features|release|locked|offline))*")
_TARGET = re.compile(r"(?m)^ +(?:Running (?:unittests )?(\S.*?)(?: \(.*\))?|Doc-tests \S+)$")
_TEST = re.compile(r"(?m)^test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (ignored)?")
_LINE = re.compile(r" ?\(line (\d+)\)")
_COMPILER_ERROR = re.compile(r"(?ms)^error(?:\[\w+\])?: .*?(?=^$|^error|\Z)")


class Cargo(Runner):
    languages = ("rust",)
    caches = ("target",)
    starts = r"\bcargo\s+(?:\+\S+\s+)?test(?=\s|$)"

    def detect(self, package: Package) -> str | None:
        if "Cargo.toml" not in package.files:
            return None
        if any(package.mentions(folder / "Cargo.toml", _WORKSPACE) for folder in package.above):
            sources = (path for path in package.files if path.endswith(".rs"))
            return "cargo test" if any(package.mentions(path, r"#\[[\w:]*test\b") for path in sources) else None
        return "cargo test --workspace" if package.mentions("Cargo.toml", _WORKSPACE) else "cargo test"

    def launch(self, command: str, order: Order) -> Launch:
        wished = [unnumbered(test).partition("::") for test in order.only]
        # Documentation tests cannot be picked by name.
        if _PLAIN.fullmatch(command) and 0 < len(wished) <= MAX_NAMES and all(part[0] != DOCS for part in wished):
            command += " --tests -- --exact " + shlex.join(sorted({name for _, _, name in wished}))
        command = re.sub(r"(\bcargo\s+test\b[^&|;]*?) (?:-q|--quiet)(?=\s|$)", r"\1", command)
        if not order.fail_fast and "--no-fail-fast" not in command:
            command = with_arguments(command, self.starts, lambda: ["--no-fail-fast"])
        env = {"CARGO_TARGET_DIR": str(order.cache / "cargo"), "CARGO_TERM_COLOR": "never", "CARGO_TERM_QUIET": "false"}
        return Launch(command, env | ({"CARGO_NET_OFFLINE": "true"} if order.sandbox_cwd else {}))

    def read(self, order: Order, finished: Finished) -> Report | None:
        build, *rest = _TARGET.split(finished.output)
        if not rest:
            errors = _COMPILER_ERROR.findall(build) if finished.code else []
            return Report({COMMAND: failure("".join(errors))}) if errors else None
        results: list[tuple[str, Result]] = []
        for target, text in zip(rest[::2], rest[1::2], strict=True):
            if len(re.findall(r"(?m)^running \d+ tests?$", text)) > len(re.findall(r"(?m)^test result: ", text)):
                cause = re.search(r"has overflowed its stack|SIG[A-Z]+", text)
                return Report(
                    numbered(results), f"the tests of {target} stopped early{f' ({cause[0]})' if cause else ''}"
                )
            results += _results(target or DOCS, text)
        # A target with a harness of its own has only its exit code to show.
        return Report(numbered(results)) if results or "test result: " in finished.output else None


def _results(target: str, text: str) -> Iterator[tuple[str, Result]]:
    summaries = re.findall(r"(?m)^failures:\n((?:    .+\n)+)\ntest result: ", text)
    failed = {line.strip() for summary in summaries for line in summary.splitlines()}
    output = dict(re.findall(r"(?ms)^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:$)", text))
    # An edit moves the lines that documentation tests are named by, but keeps their order.
    for name, ignored in sorted(_TEST.findall(text), key=lambda test: [int(n) for n in _LINE.findall(test[0])]):
        said = re.sub(r"(?m)^note: run with `RUST_BACKTRACE.*|(?<=') \(\d+\)(?= panicked)", "", output.get(name, ""))
        result = failure(said) if name in failed else Result("skipped" if ignored else "passed")
        yield f"{target}::{_LINE.sub('', name)}", result


class Clippy(Checker):
    def detect(self, package: Package) -> str | None:
        if any(package.mentions(folder / "Cargo.toml", _WORKSPACE) for folder in package.above):
            return None
        options = "--quiet --offline --workspace --all-targets --message-format json"
        return f'CARGO_TARGET_DIR="$BOT_CACHE/clippy" cargo clippy {options}'

    def read(self, printed: Printed) -> Iterator[Finding]:
        events = (json.loads(line) for line in printed.text.split("\n") if line.startswith("{"))
        messages = (event["message"] for event in events if event["reason"] == "compiler-message")
        found = (self._finding(entry, span) for entry in messages for span in entry["spans"] if span["is_primary"])
        return iter(dict.fromkeys(found))  # the library and its tests are each checked

    def _finding(self, entry: Mapping[str, Any], span: Mapping[str, Any]) -> Finding:
        offers = ([s for s in child["spans"] if s["suggested_replacement"] is not None] for child in entry["children"])
        parts = next(filter(None, offers), [])
        kinds = {part["suggestion_applicability"] if part["file_name"] == span["file_name"] else "" for part in parts}
        fix = tuple(Replacement(_at(part, "start"), _at(part, "end"), part["suggested_replacement"]) for part in parts)
        return Finding(
            self.name,
            (entry["code"] or {}).get("code", "").removeprefix("clippy::"),
            span["file_name"],
            span["line_start"],
            span["line_end"],
            entry["message"],
            fix if kinds <= {"MachineApplicable", "MaybeIncorrect"} else (),
            is_safe=kinds == {"MachineApplicable"},
        )


def _at(span: Mapping[str, Any], end: str) -> Position:
    return span[f"line_{end}"] - 1, span[f"column_{end}"] - 1


RUST = Language(
    name="rust",
    suffixes=(".rs",),
    grammar="tree_sitter_rust:language",
    query="""
        (function_item name: (_) @name body: (_) @body) @function
        (impl_item type: [(type_identifier) @name (generic_type type: (_) @name)] body: (_) @body) @class
        (trait_item name: (_) @name body: (_) @body) @class
        (mod_item name: (_) @name body: (_) @body) @class
        [(struct_item name: (_) @name) (enum_item name: (_) @name) (type_item name: (_) @name)
         (const_item name: (_) @name) (static_item name: (_) @name) (macro_definition name: (_) @name)] @variable
        (source_file (use_declaration) @import)
        [(line_comment) (block_comment)] @comment
        [(string_literal) (raw_string_literal)] @string
    """,
    line_comment="//",
    probe='if ARMED > 0 { panic!(concat!("bot-probe", "-reached")); }',
    attributes=("attribute_item",),
    heading=("inner_attribute_item",),
    member_shell=("impl Shell {\n", "}\n"),
    obvious_imports=(("use std::collections::{};", "BTreeMap BTreeSet BinaryHeap HashMap HashSet VecDeque"),),
    exits=r"\bprocess::(?:exit|abort)\b",
    test_machinery=r"cfg!?\((?:not\()?test\b|#\[ignore",
    escapes=r"# (?:! )?\[ (?:allow|expect|cfg\w*)\b",
    checkers=(Clippy("clippy", ("Cargo.toml",)),),
    formatters=(Formatter("rustfmt --edition 2021", "rustfmt", ("*rustfmt.toml", "Cargo.toml"), possible="."),),
    runners=(Cargo(),),
)
