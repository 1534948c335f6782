"""Which lines of the project each test runs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.core.paths import is_test_file
from bot.core.text import encode
from bot.git.trees import with_files
from bot.index.definitions import Index
from bot.languages.base import Language
from bot.languages.registry import language_of
from bot.languages.report import Report
from bot.languages.runner import unnumbered
from bot.verify.project import Suite
from bot.verify.runs import Checks, Run, TreeRunner

SLOWDOWN = 6  # tracing may take this many times as long as a plain run
Line = tuple[str, int]  # a path, and a line from 1


@dataclass(frozen=True)
class Trace:
    lines: Mapping[str, Sequence[Line]]  # for each test
    report: Report

    @property
    def files(self) -> set[str]:
        return {path for lines in self.lines.values() for path, _ in lines}

    def tests_running(self, wanted: Iterable[Line]) -> list[str]:
        places = set(wanted)
        return [test for test, lines in self.lines.items() if not places.isdisjoint(lines)]


def trace(runs: TreeRunner, suite: Suite, run: Run, seconds: float, paths: Iterable[str]) -> Trace:
    """The lines in at least `paths`, or none in a language without a driver. A plain run takes `seconds`."""
    repo, files = runs.project.repo, dict[str, bytes]()
    languages = {path: row for path in paths if (row := language_of(path)) and _tests(suite, row)}
    if not languages:
        return Trace({}, Report())
    for source in Index(repo, run.tree).sources([path for path in languages if not is_test_file(path)]):
        if (text := languages[source.path].traced(source)) != source.text:
            files[source.path] = encode(text, b"")
    variables = (("BOT_TRACE", str(runs.containment.root)),)
    run = replace(run, tree=with_files(repo, run.tree, files), variables=variables, driven=[*languages.values()][-1])
    report = runs.run(Checks((suite,)), run, 20 + SLOWDOWN * seconds)
    known = {_spoken(test.removeprefix(suite.folder)): test for test in report.tests}
    lines: dict[str, list[Line]] = {}
    for note in report.notes:
        if test := known.get(_spoken(note["test"])):
            lines.setdefault(test, []).extend((path, line) for path, run in note["lines"] for line in run)
    return Trace(lines, replace(report, notes=()))


def _tests(suite: Suite, language: Language) -> bool:
    return language.is_traceable and language.name in suite.runner.languages


def _spoken(test: str) -> str:
    """A test's name without what joins its parts, on which a driver and a report may differ."""
    return re.sub(r"::| > ", " ", unnumbered(test))
