"""What passing tests prove about a change."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.core.change import Change, FileEdit
from bot.core.settings import Level
from bot.core.text import listing, one_line
from bot.languages.base import PROBE_MARKER
from bot.languages.report import COMMAND, EXAMPLE
from bot.verify.comparison import Comparer, Comparison, TestsFailed, shows_probe
from bot.verify.runs import Run

MAX_WITNESSES = 5
QUICK_RUN = 2  # seconds, below which a witness is tried twice more on each side rather than once


@dataclass(frozen=True)
class Shortfall:
    """A change's own tests still fail."""

    failure: TestsFailed
    is_doubtful: bool  # the tests may be wrong, rather than the change


@dataclass(frozen=True)
class Evidence:
    level: Level
    witnesses: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()  # those whose outcome the change altered, in words

    def describe(self) -> str:
        if self.witnesses:
            return f"{listing(self.witnesses, 1)} failed before and passes now"
        return "the tests pass, and run the edit" if self.level == "exercised" else "the tests pass"


class Prover:
    def __init__(self, comparer: Comparer) -> None:
        self.comparer = comparer

    def shortfall(self, comparison: Comparison, change: Change) -> Shortfall | None:
        comparer = self.comparer
        if own := comparer.reaching(comparison, change, comparison.red):
            only_examples = all(test.startswith(EXAMPLE) for test in comparison.red)
            only_doctests = only_examples and not any(example.needs for example in change.examples)
            vouched = any(not test.startswith(EXAMPLE) for test in comparison.fixed)
            return Shortfall(comparer.failure(comparison.after, own, "still fails"), only_doctests and vouched)
        expected = [] if comparison.fixed or change.docs_only else comparison.after.having("xfailed")
        if expected := comparer.reaching(comparison, change, expected):  # they may be the task's specification
            return Shortfall(comparer.failure(comparison.after, expected, "still fails, as it is marked to"), True)
        return None

    def evidence(self, comparison: Comparison, change: Change, tests: Sequence[str] | None = None) -> Evidence:
        """`tests` are those of the fixed tests that may serve as witnesses; by default, all."""
        if change.docs_only or not comparison.is_whole:
            return Evidence("passing")
        edits = [edit for edit in change.edits if edit.probes]
        fixed = comparison.fixed if tests is None else list(tests)
        if len(comparison.changes) > 1 and edits and fixed:  # each has its own among the tests that they fix together
            fixed = self._failing_under_probe(comparison, edits, fixed, fail_fast=False) or []
        witnesses = tuple(fixed[:MAX_WITNESSES])
        if witnesses and edits and self._failing_under_probe(comparison, edits, witnesses) == []:
            witnesses = ()  # these tests would pass without the edit's code
        witnesses = self._steady(comparison, witnesses)
        proven = witnesses and len(edits) <= 1
        reached = [True] if proven else [self._is_run(comparison, edit) for edit in edits]
        if witnesses and False not in reached:
            return Evidence("witnessed", witnesses)
        return Evidence("exercised" if reached and all(reached) else "passing")

    def _is_run(self, comparison: Comparison, edit: FileEdit) -> bool | None:
        likely = self.comparer.first_tests(comparison.base, [edit], comparison.checks, comparison.before)
        failing = self._failing_under_probe(comparison, [edit], likely, fail_fast=not comparison.red)
        return None if failing is None else bool(failing)

    def _failing_under_probe(
        self, comparison: Comparison, edits: Sequence[FileEdit], only: Sequence[str], *, fail_fast: bool = False
    ) -> list[str] | None:
        """The passing tests that the probe makes fail. None if the probe cannot tell."""
        runs, tree = self.comparer.runs, self.comparer.probed(comparison.tree, edits)
        if not tree:
            return None
        report = runs.run(comparison.checks, Run(tree, tuple(only), fail_fast), comparison.seconds)
        not_passing = [*report.red, *report.having("xfailed")]
        failing = [test for test in not_passing if comparison.after.passed(test) and (not only or test in only)]
        marked = [test for test in failing if shows_probe(report.tests[test])]
        wrecked = report.problem or any(test not in comparison.after.tests for test in report.red)
        if marked or not (failing or wrecked):
            return marked
        suspects = failing or list(only) or [COMMAND]
        if wrecked and PROBE_MARKER in report.output:
            return suspects
        # The probe's message is nowhere, so the failure may be chance, or a complaint about the probe's text.
        control = self.comparer.probed(comparison.tree, edits, armed=False) or tree
        calm = runs.run(comparison.checks, Run(control, tuple(failing)), comparison.seconds)
        if calm.problem or set(calm.red) - set(comparison.red):
            return None if wrecked or failing[0].endswith(COMMAND) else []
        again = runs.run(comparison.checks, Run(tree, tuple(failing), repeat=1), comparison.seconds)
        return [test for test in suspects if not again.passed(test)] if again.red or again.problem else []

    def _steady(self, comparison: Comparison, witnesses: tuple[str, ...]) -> tuple[str, ...]:
        """Those that fail again without the edit. With it, they must pass again, or the edit is unsound."""
        runs, chosen = self.comparer.runs, witnesses
        for tree in (comparison.base, comparison.tree):
            for repeat in (1, 2):
                if not witnesses:
                    return ()
                report = runs.run(comparison.checks, Run(tree, chosen, repeat=repeat), comparison.seconds)
                if tree == comparison.base:
                    witnesses = tuple(test for test in witnesses if not report.passed(test))
                elif unsteady := [test for test in witnesses if not report.passed(test)]:
                    reason = f"{one_line(unsteady[0], 100)} passes only some of the time"
                    raise TestsFailed(reason, "", report.output)
                if report.seconds > QUICK_RUN:
                    break
        return witnesses
