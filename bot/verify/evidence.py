"""What passing tests prove about a change, and whether that is enough to commit it."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.config import LEVELS, Settings
from bot.edit.change import Change, FileEdit
from bot.syntax.languages import PROBE_MARKER
from bot.text import listing, one_line
from bot.verify.judge import Judge, TestsFailed, Verdict, shows_probe
from bot.verify.opinion import Opinions
from bot.verify.report import COMMAND, EXAMPLE
from bot.verify.tester import Run

MAX_WITNESSES = 5
QUICK_RUN = 2  # seconds, below which a witness is tried twice more on each side rather than once


@dataclass(frozen=True)
class Evidence:
    level: str
    witnesses: tuple[str, ...] = ()

    def describe(self) -> str:
        if self.witnesses:
            return f"{listing(self.witnesses, 1)} failed before and passes now"
        return "the tests pass, and run the edit" if self.level == "exercised" else "the tests pass"


@dataclass(frozen=True)
class Shortfall:
    """A change's own tests still fail."""

    failure: TestsFailed
    is_doubtful: bool  # they, rather than the change, may be what is wrong


class Gate:
    def __init__(self, judge: Judge, settings: Settings) -> None:
        self.judge = judge
        self.opinions = Opinions(judge, settings)
        self._settings = settings

    def shortfall(self, verdict: Verdict, change: Change) -> Shortfall | None:
        judge = self.judge
        if own := judge.reaching(verdict, change, verdict.red):
            only_examples = all(test.startswith(EXAMPLE) for test in verdict.red)
            only_doctests = only_examples and not any(example.needs for example in change.examples)
            vouched = any(not test.startswith(EXAMPLE) for test in verdict.fixed)
            return Shortfall(judge.failure(verdict.after, own, "still fails"), only_doctests and vouched)
        expected = [] if verdict.fixed or change.docs_only else verdict.after.having("xfailed")
        if expected := judge.reaching(verdict, change, expected):  # they may be the task's specification
            return Shortfall(judge.failure(verdict.after, expected, "still fails, as it is marked to"), True)
        return None

    def wants_second_opinion(self, verdict: Verdict) -> bool:
        """Whether changes would be committed on no better evidence than tests that passed before too."""
        return not verdict.fixed and not self.objection(verdict) and self.opinions.wanted(verdict)

    def objection(self, verdict: Verdict) -> str | None:
        """Why the changes may not be committed, if they may not."""
        if red := verdict.red:
            own = any(self.judge.reaching(verdict, change, red) for change in verdict.changes)
            if own:
                return str(self.judge.failure(verdict.after, red, "still fails"))
            if not self._settings.allow_known_failures:
                advice = self.judge.advice(verdict.after, red)
                known = f"other tests were red before and still are: {listing(red, 5)}"
                return f"{known}{advice}; --allow-known-failures commits it"
        for change in verdict.changes:
            level = self.evidence(verdict, change).level
            if not change.docs_only and LEVELS.index(level) < LEVELS.index(self._settings.require):
                lack = "no test runs the edit" if level == "passing" else "none of them failed before it"
                return f"the tests pass, but {lack} ({level}, and --require is {self._settings.require})"
        return None

    def evidence(self, verdict: Verdict, change: Change) -> Evidence:
        if change.docs_only or not verdict.is_whole:
            return Evidence("passing")
        edits = [edit for edit in change.edits if edit.probes]
        fixed = verdict.fixed
        if len(verdict.changes) > 1 and edits:  # each has its own among the tests that they fix together
            fixed = self._failing_under_probe(verdict, edits, fixed, fail_fast=False) or []
        witnesses = tuple(fixed[:MAX_WITNESSES])
        if witnesses and edits and self._failing_under_probe(verdict, edits, witnesses) == []:
            witnesses = ()  # they owe nothing to the edit
        witnesses = self._steady(verdict, witnesses)
        proven = witnesses and len(edits) <= 1
        reached = [True] if proven else [self._is_run(verdict, edit) for edit in edits]
        if witnesses and False not in reached:
            return Evidence("witnessed", witnesses)
        return Evidence("exercised" if reached and all(reached) else "passing")

    def _is_run(self, verdict: Verdict, edit: FileEdit) -> bool | None:
        likely = self.judge.first_tests(verdict.base, [edit], verdict.checks, verdict.before)
        failing = self._failing_under_probe(verdict, [edit], likely, fail_fast=not verdict.red)
        return None if failing is None else bool(failing)

    def _failing_under_probe(
        self, verdict: Verdict, edits: Sequence[FileEdit], only: Sequence[str], *, fail_fast: bool = False
    ) -> list[str] | None:
        """The passing tests that the probe makes fail. None if the probe cannot tell."""
        tester, tree = self.judge.tester, self.judge.probed(verdict.tree, edits)
        if not tree:
            return None
        report = tester.run(verdict.checks, Run(tree, tuple(only), fail_fast), verdict.seconds)
        failing = [test for test in report.red if verdict.after.passed(test) and (not only or test in only)]
        marked = [test for test in failing if shows_probe(report.tests[test])]
        wrecked = report.problem or any(test not in verdict.after.tests for test in report.red)
        if marked or not (failing or wrecked):
            return marked
        suspects = failing or list(only) or [COMMAND]
        if wrecked and PROBE_MARKER in report.output:
            return suspects
        # The probe's message is nowhere, so the failure may be chance, or a complaint about the probe's text.
        control = self.judge.probed(verdict.tree, edits, armed=False) or tree
        calm = tester.run(verdict.checks, Run(control, tuple(failing)), verdict.seconds)
        if calm.problem or set(calm.red) - set(verdict.red):
            return None if wrecked or failing[0].endswith(COMMAND) else []
        again = tester.run(verdict.checks, Run(tree, tuple(failing), repeat=1), verdict.seconds)
        return [test for test in suspects if not again.passed(test)] if again.red or again.problem else []

    def _steady(self, verdict: Verdict, witnesses: tuple[str, ...]) -> tuple[str, ...]:
        """Those that fail again without the edit. With it, they must pass again, or the edit is unsound."""
        tester, chosen = self.judge.tester, witnesses
        for tree in (verdict.base, verdict.tree):
            for repeat in (1, 2):
                if not witnesses:
                    return ()
                report = tester.run(verdict.checks, Run(tree, chosen, repeat=repeat), verdict.seconds)
                if tree == verdict.base:
                    witnesses = tuple(test for test in witnesses if not report.passed(test))
                elif unsteady := [test for test in witnesses if not report.passed(test)]:
                    reason = f"{one_line(unsteady[0], 100)} passes only some of the time"
                    raise TestsFailed(reason, "", report.output)
                if report.seconds > QUICK_RUN:
                    break
        return witnesses
