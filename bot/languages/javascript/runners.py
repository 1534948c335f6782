"""Vitest, Jest, `node --test`, and any other `test` script of a package.json."""

import itertools
import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from bot.core.process import Finished
from bot.languages.javascript.npm import manifest, spelled_out, uses_plug_and_play
from bot.languages.report import Report, Result, TestStatus
from bot.languages.runner import Launch, Order, Package, Runner, failure, numbered, unnumbered
from bot.languages.shell import with_arguments

DRIVERS = Path(__file__).with_name("drivers")
MAX_FILTER = 20_000  # characters; more tests than that are run by running all
_TEST_FILE = re.compile(r"(?:(?:^|/)tests?/.*|(?:^|[/._-])test|(?:^|/)test-[^/]*)\.[cm]?[jt]s$")
_NO_REPORT = "the tests stopped early, without a report"
_STATUSES: dict[str, TestStatus] = {"passed": "passed", "failed": "failed"}


class Script(Runner):
    """A script that starts none of the runners below is judged by its exit code."""

    languages = ("javascript", "typescript")
    caches: tuple[str, ...] = ("coverage", ".nyc_output")

    def detect(self, package: Package) -> str | None:
        if not _has_test_script(package):
            return None
        return "yarn test" if uses_plug_and_play(package.folder) else "npm test"


class _Known(Script):
    def detect(self, package: Package) -> str | None:
        if not _has_test_script(package):
            return self.without_script(package)
        command = spelled_out("npm test", package.folder)
        return command if self.recognises(command) else None

    def without_script(self, package: Package) -> str | None:
        raise NotImplementedError

    def with_programs(self, command: str, order: Order) -> str:
        """Puts the installed programs on PATH, as a package manager does."""
        folders = (str(folder / "node_modules/.bin") for folder in (order.place, *order.place.parents))
        return f'export PATH={shlex.quote(os.pathsep.join(folders))}:"$PATH"; {command}'


class _JsonReporting(_Known):
    """Vitest writes the report that Jest does."""

    program = ""

    def without_script(self, package: Package) -> str | None:
        has_tests = any(re.search(r"\.(?:test|spec)\.|__tests__/", path) for path in package.files)
        return self.program if has_tests and self.program in manifest(package.folder, "devDependencies") else None

    def arguments(self, order: Order, report: str, files: list[str]) -> list[str]:
        raise NotImplementedError

    def launch(self, command: str, order: Order) -> Launch:
        files = sorted({test.partition("::")[0] for test in order.only})
        files = files if sum(map(len, files)) < MAX_FILTER else []
        reports = (str(order.folder / f"report-{number}.json") for number in itertools.count())
        command = with_arguments(command, self.starts, lambda: self.arguments(order, next(reports), files), last=True)
        # Outside CI, both would record whatever an edit returns as a new snapshot, and pass.
        return Launch(self.with_programs(command, order), {"CI": "true"})

    def read(self, order: Order, finished: Finished) -> Report | None:
        try:
            reports = [json.loads(file.read_bytes()) for file in sorted(order.folder.glob("report-*.json"))]
            files = [file for report in reports for file in report["testResults"]]
            results = [result for file in sorted(files, key=lambda f: f["name"]) for result in _results(file, order)]
        except (ValueError, KeyError, TypeError):
            return Report(problem=_NO_REPORT)
        if reports or self.found_nothing(finished):
            return Report(numbered(results))
        return None if finished.code else Report(problem=_NO_REPORT)

    def found_nothing(self, finished: Finished) -> bool:
        return bool(re.search(r"(?m)^No test(?:s| files) found", finished.output))


def _results(file: dict[str, Any], order: Order) -> Iterator[tuple[str, Result]]:
    path = os.path.relpath(file["name"], order.place)
    tests = file["assertionResults"]
    for test in tests:
        name = " > ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
        yield (
            f"{path}::{name}",
            failure("\n".join(test["failureMessages"] or ()), _STATUSES.get(test["status"], "skipped")),
        )
    if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
        yield path, failure(file.get("message") or "", "error")


class Vitest(_JsonReporting):
    program = "vitest"
    starts = r"(?<![\w.=:-])vitest(?:\.mjs)?(?=\s|$)"

    def arguments(self, order: Order, report: str, files: list[str]) -> list[str]:
        reporting = ["--reporter=default", "--reporter=json", f"--outputFile.json={report}"]
        return ["--watch=false", *reporting, *["--bail=1"] * order.fail_fast, *files]


class Jest(_JsonReporting):
    program = "jest"
    starts = r"(?<![\w.=:-])(?:jest|bin/jest\.js|react-scripts test)(?=\s|$)"

    def arguments(self, order: Order, report: str, files: list[str]) -> list[str]:
        # `--bail` would end the run before the report is written.
        options = ["--json", f"--outputFile={report}", f"--cacheDirectory={order.cache / 'jest'}", "--watchman=false"]
        return [*options, *(_literal(file) for file in files)]


class NodeTest(_Known):
    starts = r"\b(?:node|tsx)\s(?:.*\s)?--test(?=\s|$)"

    def without_script(self, package: Package) -> str | None:
        is_package = package.is_root or "package.json" in package.files
        files = (path for path in package.files if is_package and _TEST_FILE.search(path))
        return "node --test" if any(package.mentions(path, "node:test") for path in files) else None

    def launch(self, command: str, order: Order) -> Launch:
        # Reporters and destinations pair up in order, and the command's own come after these.
        reports = (order.folder / f"report-{number}.jsonl" for number in itertools.count())
        own, placed = (len(re.findall(rf"--test-reporter{end}[ =]", command)) for end in ("", "-destination"))
        shown = ["--test-reporter=spec"] * (not own) + ["--test-reporter-destination=stdout"] * (not placed)
        names = {name for test in order.only for name in unnumbered(test).partition("::")[2].split(" > ")}
        pattern = "|".join(_literal(name) for name in sorted(names))
        is_usable = pattern and "" not in names and pattern.isprintable() and len(pattern) < MAX_FILTER
        wish = [f"--test-name-pattern={pattern}"] if is_usable else []

        def arguments() -> list[str]:
            reporter = f"--test-reporter={(DRIVERS / 'bot_node.mjs').as_uri()}"
            return [reporter, f"--test-reporter-destination={next(reports)}", *shown, *wish]

        return Launch(
            self.with_programs(
                with_arguments(command, r"\b(?:node|tsx)(?=\s(?:.*\s)?--test(?:\s|$))", arguments), order
            )
        )

    def read(self, order: Order, finished: Finished) -> Report | None:
        reports = sorted(order.folder.glob("report-*.jsonl"))
        results, ended = [], 0
        for line in (line for file in reports for line in file.read_bytes().splitlines()):
            with suppress(ValueError, KeyError):  # a line cut short by a kill
                entry = json.loads(line)
                ended += entry["status"] == "end"
                results.append((entry["test"], failure(entry["text"], entry["status"])))
        if not reports and finished.code:
            return None
        return Report(numbered(results), "" if reports and ended == len(reports) else "the tests stopped early")


def _has_test_script(package: Package) -> bool:
    script = manifest(package.folder, "scripts").get("test") if "package.json" in package.files else None
    return bool(script) and not re.fullmatch(r"echo [^&|;]*(?:&& exit \d)?", str(script))


def _literal(text: str) -> str:
    """A JavaScript pattern that matches `text`."""
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", text)
