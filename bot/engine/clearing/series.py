"""Tests a batch's steps together, finds any that break a test, and delivers the rest as a series of commits."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from bot.core.change import Change, FileEdit
from bot.core.errors import Impossible, Rejected, RunEnded, Undeliverable
from bot.core.outcome import Outcome
from bot.core.task import Task
from bot.core.text import listing, one_line
from bot.edit.trees import change_diff, edited_tree
from bot.engine.clearing.batch import Batch
from bot.engine.clearing.steps import Rule, Step, net_edits, rebuilt
from bot.engine.delivery import Destination
from bot.engine.session import Session
from bot.languages.checker import Finding
from bot.verify.comparison import Comparison
from bot.verify.findings import new_findings
from bot.verify.goals.base import Met
from bot.verify.inspection import Check

MOST_SEARCHES = 5  # for a step that breaks a test; each takes a few runs of the suite


class Series:
    def __init__(self, session: Session, destination: Destination, checks: Sequence[Check]) -> None:
        self.is_stuck = False  # nothing more can be delivered
        self.seconds = 0.0  # that the suite takes
        self._session = session
        self._comparer = session.verifier.comparer
        self._destination = destination
        self._checks = checks
        self._held: set[Rule] = set()

    def standing(self, change: Change) -> Comparison:
        """The tests of a change's files, before any step that is not delivered yet."""
        standing = self._comparer.unjudged(self._destination.tree, change)
        self.seconds = max(self.seconds, standing.before.seconds)
        return standing

    def obstacle(self, path: str) -> str | None:
        """Why no fix in a file could be committed now."""
        try:
            report = self._comparer.as_it_stands(self._destination.tree, _outline(path)).before
        except Impossible as impossible:
            return str(impossible)
        red = report.red
        is_excused = not red or report.fails_after_tests or self._session.settings.allow_known_failures
        return None if is_excused else f"{listing(red)} fails; mend that first, or pass --allow-known-failures"

    def needs_all_at_once(self, batch: Batch) -> bool:
        """Where the test command runs the linter too, it passes only with every fix."""
        paths = () if self._session.settings.allow_known_failures else {step.path for step in batch.steps}
        return any(self.standing(_outline(path)).before.fails_after_tests for path in paths)

    def holds(self, finding: Finding) -> bool:
        return (finding.path, finding.label) in self._held

    def diff_of(self, change: Change) -> str:
        return change_diff(self._session.repo, self._destination.tree, change)

    def deliver(self, batch: Batch) -> tuple[list[tuple[Step, Outcome]], list[tuple[Step, str]]]:
        """Returns the steps with an outcome, and those that were dropped, each with the reason."""
        self._session.progress.status("testing")
        base, steps = batch.base, batch.steps
        obstacles = {path: self.obstacle(path) for path in {step.path for step in steps}}
        held = [(step, reason) for step in steps if (reason := obstacles[step.path])]
        kept, dropped = [step for step in steps if not obstacles[step.path]], list[tuple[Step, str]]()
        outcomes = []
        for search in range(MOST_SEARCHES + 1):
            if not kept:
                break
            try:
                outcomes = self._land(base, kept := self._formatted(base, kept))
                break
            except Rejected as rejection:
                culprits = kept if search == MOST_SEARCHES else self._culprits(batch, kept)
                dropped += [(step, str(rejection)) for step in culprits]
                kept = rebuilt(kept, [step for step in kept if step not in culprits])
            except Undeliverable as obstacle:
                self.is_stuck = isinstance(obstacle, RunEnded)
                held += [(step, str(obstacle)) for step in kept]
                break
        return outcomes + self._hold(held), dropped

    def _formatted(self, base: str, steps: list[Step]) -> list[Step]:
        texts = {edit.path: edit.after or "" for edit in self._session.polisher.formatted(base, net_edits(steps))}
        last = {step.path: step for step in steps}
        return [replace(step, after=texts[step.path]) if step is last[step.path] else step for step in steps]

    def _brought(self, base: str, steps: Sequence[Step]) -> list[Finding]:
        inspector, tree = self._session.polisher.inspector, edited_tree(self._session.repo, base, net_edits(steps))
        return new_findings(inspector.findings(self._checks, base), inspector.findings(self._checks, tree))

    def _tested(self, base: str, steps: Sequence[Step]) -> Comparison:
        return self._comparer.compare(base, [replace(steps[0].change, edits=net_edits(steps))])

    def _land(self, base: str, steps: Sequence[Step]) -> list[tuple[Step, Outcome]]:
        if brought := self._brought(base, steps):
            raise Rejected(f"{brought[0].label} objects to the edit: {one_line(brought[0].message, 200)}")
        comparison = replace(self._tested(base, steps), changes=tuple(step.change for step in steps))
        approved = self._session.policy.approve(comparison, [Met(step.change, level=step.level) for step in steps])
        delivery = self._destination.deliver(approved)
        return [(step, delivery.outcome(self._session.repo, step.change)) for step in steps]

    def _culprits(self, batch: Batch, steps: Sequence[Step]) -> Sequence[Step]:
        """The steps that brought a finding which no other took away, or else the first with which a test fails."""
        base = batch.base
        if brought := self._brought(base, steps):
            rules, paths = {batch.causes.get(f.kind) for f in brought}, {finding.path for finding in brought}
            last = {step.path: step for step in steps if step.path in paths}
            return [step for step in steps if step.rule in rules] or list(last.values()) or steps[-1:]

        def fails(count: int) -> bool:
            try:
                self._tested(base, steps[:count])
            except Rejected:
                return True
            return False

        first = bisect_left(range(1, len(steps) + 1), True, key=fails)
        return steps[first : first + 1] or steps  # if the tests pass, it was the destination that said no

    def _hold(self, held: Sequence[tuple[Step, str]]) -> list[tuple[Step, Outcome]]:
        """A file's steps build on each other, so they are held as one."""
        outcomes = []
        for edit in net_edits([step for step, _ in held]):
            own = [(step, reason) for step, reason in held if step.path == edit.path]
            whole = replace(
                own[0][0], findings=tuple(f for step, _ in own for f in step.findings), after=edit.after or ""
            )
            self._held |= {step.rule for step, _ in own}
            outcome = Outcome(whole.change.task, "held", own[0][1], diff=self.diff_of(whole.change))
            outcomes.append((whole, replace(outcome, changes=(whole.change,))))
        return outcomes


def _outline(path: str) -> Change:
    return Change(Task("", path, 0, None, ""), (FileEdit(path, "", ""),))
