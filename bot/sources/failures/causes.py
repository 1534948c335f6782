"""Runs the tests as they stand, and groups those that fail by their likely cause."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.core.errors import BotError
from bot.core.progress import Progress
from bot.index.definitions import Definition, Index
from bot.languages.report import Report
from bot.sources.failures.suspects import Ranker, Suspect
from bot.verify.project import Suite
from bot.verify.runs import Checks, Run, TreeRunner
from bot.verify.trace import Line, trace

MAX_RANKED = 200  # failing tests
PATIENCE = 10  # seconds for each test, once the suite has been seen to hang


@dataclass(frozen=True)
class Cause:
    tests: tuple[str, ...]
    failure: str  # what the first of them says
    suspects: Sequence[Suspect]
    frames: Mapping[Line, Definition | None]  # the traceback, with the function of each line


def find_causes(
    runs: TreeRunner, suite: Suite, index: Index, progress: Progress, choose: Callable[[Report], list[str]]
) -> list[Cause]:
    """`choose` picks the tests that are to pass."""
    progress.status("running the tests as they are")
    report = runs.baseline(Checks((suite,)), index.tree)
    if report.problem:
        report, lines = _after_hang(runs, suite, index.near([suite.folder]), report, progress)
    elif red := choose(report):
        progress.status("tracing the tests")
        paths = index.near(red).code_files
        lines = dict(trace(runs, suite, Run(index.tree), report.seconds, paths).lines)
        if lines and (missed := tuple(test for test in red if test not in lines)):  # it ran out of time
            lines |= trace(runs, suite, Run(index.tree, missed), report.seconds, paths).lines
    if not (red := choose(report)):
        return []
    ranker = Ranker(index, report, lines, red[:MAX_RANKED])
    groups: dict[object, list[str]] = {}
    for test in red[:MAX_RANKED]:
        groups.setdefault(_cause_of(test, ranker), []).append(test)
    return [
        Cause(
            tuple(tests),
            report.tests[tests[0]].message,
            ranker.rank(tests),
            {frame: ranker.function_at(frame) for frame in ranker.frames(tests[0])},
        )
        for tests in groups.values()
    ]


def _cause_of(test: str, ranker: Ranker) -> object:
    """Tests share a cause if they crash in one function, or else have the same first suspect."""
    frames = ranker.frames(test)
    if frames and not ranker.is_test_code(frames[0]):
        return ranker.function_at(frames[0]) or frames[0]
    return next((suspect.function for suspect in ranker.rank([test])), None)


def _after_hang(
    runs: TreeRunner, suite: Suite, index: Index, report: Report, progress: Progress
) -> tuple[Report, dict[str, Sequence[Line]]]:
    """Runs the suite again with a time limit for each test, so that the one which hangs fails with a traceback."""
    progress.note(f"{report.problem}; running them again, with {PATIENCE} s for each test")
    run = Run(index.tree, patience=int(min(PATIENCE, max(1, report.seconds / 4))))
    traced = trace(runs, suite, run, report.seconds, index.code_files)
    again = traced.report if traced.report.tests else runs.run(Checks((suite,)), run)
    if again.problem or not again.red:
        raise BotError(report.problem, "If they are only slow, raise --test-timeout or --test-memory.")
    runs.seconds_without_hang = again.seconds
    return replace(again, problem=""), dict(traced.lines)
