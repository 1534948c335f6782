"""What a task's failing tests show, and a quick way to try an edit on them."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.core.change import FileEdit
from bot.core.paths import is_test_file
from bot.core.text import one_line, words
from bot.edit.parts import successors
from bot.edit.trees import edited_tree
from bot.index.files import source_in
from bot.index.target import Target
from bot.languages.source import Source, rows
from bot.verify.comparison import Comparer, Comparison
from bot.verify.frames import Frames
from bot.verify.runs import Run
from bot.verify.trace import Line, Trace, trace

MOST_FAILING, MOST_NEIGHBOURS = 10, 40  # tests in a trial
SETUP_LINES = 4  # of a test, before the statement that fails


@dataclass(frozen=True)
class Coverage:
    """Rows of a target's file."""

    failing: frozenset[int] = frozenset()  # empty where tests cannot be traced
    passing: Counter[int] = field(default_factory=Counter)  # by how many passing tests
    frames: Sequence[int] = ()  # in the traceback, the innermost first


@dataclass(frozen=True)
class Trial:
    fixed: frozenset[str]  # empty if the edit makes anything worse
    failure: str  # empty if no test fails


class Symptoms:
    def __init__(self, comparer: Comparer, standing: Comparison, tests: Sequence[str]) -> None:
        """`standing` has the tests before any edit, and `tests` are those that are to pass."""
        self._comparer = comparer
        self._standing = standing
        self._tests = tuple(tests[:MOST_FAILING])
        self._watched: dict[str, None] = {}  # passing tests that an edit may break
        self._traces: dict[str, Trace] = {}  # by each file that they speak for

    @cached_property
    def _frames(self) -> list[Line]:
        test = self._tests[0]
        return Frames(self._comparer.project.files).of(self._standing.before.tests[test].detail, near=test)

    @cached_property
    def description(self) -> str:
        """The first failure, after the test's parameters and the lines that make its values."""
        test, message = self._tests[0], self._standing.before.tests[self._tests[0]].message
        case = test.partition("[")[2].removesuffix("]") or test.rpartition(" > ")[2] * (" > " in test)
        lines = [f"Case: {one_line(case, 80)}\n"] if case else []
        if frame := next((frame for frame in self._frames if is_test_file(frame[0])), None):
            code = _leading_up_to(source_in(self._comparer.repo, self._standing.base, frame[0]), frame[1] - 1)
            lines += [line for line in code if line.strip() not in message]
        return "".join(lines) + message

    def _trace(self, path: str) -> Trace:
        """Of the failing tests and their neighbours only, since tracing is slow."""
        if path in self._traces:
            return self._traces[path]
        before = self._standing.before
        files = {test.partition("::")[0] for test in self._tests}
        order = {test: index for index, test in enumerate(before.tests)}
        near = [test for test in before.having("passed") if test.partition("::")[0] in files]
        near.sort(key=lambda test: abs(order[test] - order[self._tests[0]]))
        run = Run(self._standing.base, (*self._tests, *near[:MOST_NEIGHBOURS]))
        runs, suites = self._comparer.runs, self._standing.checks.suites
        traces = (trace(runs, suite, run, before.seconds, [path]) for suite in suites)
        taken = next((found for found in traces if found.lines), Trace({}, before))
        self._traces |= dict.fromkeys({path, *taken.files}, taken)
        return taken

    def coverage(self, target: Target) -> Coverage:
        path = target.source.path
        now = successors(source_in(self._comparer.repo, self._standing.base, path).lines, target.source.lines)

        def rows_in_target(lines: Iterable[Line]) -> list[int]:
            found = (now.get(line - 1, -1) for file, line in lines if file == path)
            return [row for row in dict.fromkeys(found) if target.start <= row < target.end]

        taken = self._trace(path)
        run = {test: found for test, lines in taken.lines.items() if (found := rows_in_target(lines))}
        passing = [test for test in run if taken.report.passed(test)]
        self.watch(passing[:MOST_NEIGHBOURS])
        failing = frozenset(row for test in self._tests for row in run.get(test, ()))
        return Coverage(failing, Counter(row for test in passing for row in run[test]), rows_in_target(self._frames))

    def watch(self, tests: Iterable[str]) -> None:
        """Adds passing tests to every later trial."""
        self._watched |= dict.fromkeys(filter(self._standing.before.passed, tests))

    def trial(self, tree: str, edit: FileEdit) -> Trial:
        comparer, standing = self._comparer, self._standing
        edited = edited_tree(comparer.repo, tree, [edit])
        report = comparer.runs.run(standing.checks, Run(edited, self._tests), standing.seconds)
        if any(map(report.passed, self._tests)):  # most edits fix nothing, and need no neighbour to be refused
            report = comparer.runs.run(standing.checks, Run(edited, (*self._tests, *self._watched)), standing.seconds)
        if report.problem:
            return Trial(frozenset(), report.problem)
        if broken := [test for test in report.red if test not in standing.before.red]:
            return Trial(frozenset(), str(comparer.failure(report, broken, "fails with the edit")))
        left = [test for test in self._tests if test in report.tests and not report.passed(test)]
        failure = str(comparer.failure(report, left, "still fails")) if left else ""
        return Trial(frozenset(self._tests) - set(left), failure)


def _leading_up_to(source: Source, row: int) -> list[str]:
    """The start of the statement at a row, after the assignments just above that it depends on."""
    if not (statement := source.statement_at(row)):
        return []
    own = rows(statement)[:SETUP_LINES]
    needed, setup = source.names(own.start, own.stop), list[int]()
    while (
        statement and (statement := statement.prev_named_sibling) and len(setup) + len(rows(statement)) <= SETUP_LINES
    ):
        assigned, sign, _ = source.text_of(statement).partition(" = ")
        if sign and not statement.is_extra and words(assigned) & needed - {"const", "let", "var"}:
            setup[:0] = rows(statement)
            needed |= words(source.text_of(statement))
    return textwrap.dedent("".join(source.lines[row] for row in [*setup, *own])).splitlines(keepends=True)
