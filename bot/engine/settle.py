"""Takes one candidate through the tests and its goal to the destination. Nothing is delivered in any other way."""

from contextlib import suppress
from functools import partial

from bot.core.change import Change
from bot.core.errors import Rejected, RunEnded, Undeliverable
from bot.core.outcome import Outcome
from bot.core.settings import Settings
from bot.core.task import Task
from bot.core.text import listing
from bot.engine.delivery import Destination
from bot.engine.job import Hold, Job, Unconfirmed
from bot.engine.ledger import Ledger
from bot.engine.policy import CommitPolicy
from bot.verify.comparison import Comparison
from bot.verify.findings import Polisher
from bot.verify.goals.base import Met, Unknown, Unmet, Verifier
from bot.verify.goals.rules import ruling


class Settler:
    def __init__(
        self,
        ledger: Ledger,
        verifier: Verifier,
        polisher: Polisher,
        policy: CommitPolicy,
        destination: Destination,
        settings: Settings,
    ) -> None:
        self.destination = destination
        self._ledger = ledger
        self._comparer, self._prover = verifier.comparer, verifier.prover
        self._polisher = polisher
        self._policy = policy
        self._settings = settings

    def settle(self, job: Job, change: Change, *, is_new: bool = True) -> None:
        """Delivers a candidate, holds it, or leaves it waiting for other tasks. Raises `Rejected` to ask for more."""
        compare = partial(self._comparer.compare, self.destination.tree, may_presume=True)
        comparison = compare([change])
        if is_new and not self._prover.shortfall(comparison, change):
            with suppress(Rejected):
                smaller = job.goal.trimmed(comparison, change)
                comparison, change = compare([smaller]), smaller
            if (polished := self._polisher.polished(comparison.base, change)) != change:
                comparison, change = compare([polished]), polished
        comparison = self._with_others(job, comparison)
        if shortfall := self._prover.shortfall(comparison, change):
            if (
                not job.waiting
                or job.waiting.base != comparison.base
                or len(comparison.fixed) >= len(job.waiting.fixed)
            ):
                job.waiting = comparison
                job.hold = Hold(comparison, str(shortfall.failure)) if shortfall.is_doubtful else job.hold
            raise shortfall.failure
        answer = ruling(job.goal, comparison, change, self._settings)
        if isinstance(answer, Unmet):
            raise Rejected(answer.reason)
        try:
            if isinstance(answer, Unknown):
                self._doubt(job, comparison, answer)
            else:
                self._deliver(job, comparison, answer)
        except Undeliverable as obstacle:
            kept = answer.change if answer.change.task == job.task else change
            comparison = self._comparer.compare(comparison.base, _with(comparison, job.task, kept))
            job.waiting, job.is_blocked, job.hold = comparison, True, Hold(comparison, str(obstacle), answer.calls)
            if isinstance(obstacle, RunEnded):
                raise
            if not comparison.red:
                self._ledger.give_up(job)

    def reconsider(self, job: Job) -> None:
        """Tries a waiting candidate again, now that other tasks have moved on."""
        if job.waiting:
            change, job.hold = job.waiting.change_for(job.task), None if job.is_blocked else job.hold
            job.waiting, job.is_blocked = None, False
            try:
                self.settle(job, change, is_new=False)
            except Rejected as rejection:
                job.reason = job.reason or str(rejection)

    def _doubt(self, job: Job, comparison: Comparison, answer: Unknown) -> None:
        """Raises `Undeliverable` if no further sample could get the task committed now, and else `Unconfirmed`."""
        best = self._comparer.compare(comparison.base, _with(comparison, job.task, answer.change), may_presume=True)
        self._policy.evidence(best, [Met(change) for change in best.changes])
        if answer.is_final:
            raise Undeliverable(answer.reason)
        job.hold = Hold(best, answer.reason, answer.calls)
        raise Unconfirmed(answer.reason)

    def _deliver(self, job: Job, comparison: Comparison, answer: Met) -> None:
        jobs = {other.task: other for other in self._ledger.jobs}
        goals: dict[Task, Met] = {}
        for change in comparison.changes:
            other = (
                answer
                if change.task == job.task
                else ruling(jobs[change.task].goal, comparison, change, self._settings)
            )
            if not isinstance(other, Met):
                raise Undeliverable(f"the suite is green only with the edit for {change.task.id}: {other.reason}")
            goals[change.task] = other
        comparison = self._comparer.compare(comparison.base, [met.change for met in goals.values()])
        delivery = self.destination.deliver(self._policy.approve(comparison, list(goals.values())))
        for task, met in goals.items():
            outcome = delivery.outcome(self._comparer.repo, met.change)
            if outcome.task != task:
                self._ledger.record(outcome)
                reason = f"the edit fixed {listing(met.witnesses, 1)}, but nothing ties that test to this task"
                outcome = Outcome(task, "failed", f"{reason}, so its comment stays; remove it if it is done")
            self._ledger.finish(jobs[task], outcome)

    def _with_others(self, job: Job, alone: Comparison) -> Comparison:
        """Several tasks may turn the suite green only together."""
        comparer = self._comparer
        open_jobs = (other for other in self._ledger.jobs if other is not job and not other.outcome)
        others = [other.waiting.change_for(other.task) for other in open_jobs if other.waiting]
        if not alone.red or not others:
            return alone
        try:
            together = comparer.compare(alone.base, [*others, *alone.changes])
        except Rejected:
            return alone
        for other in others if not together.red else ():  # one that is not needed gets a commit of its own
            with suppress(Rejected):
                fewer = comparer.compare(alone.base, [c for c in together.changes if c.task != other.task])
                together = together if fewer.red else fewer
        if not together.red:
            return together
        own = [comparer.reaching(comparison, alone.changes[0], comparison.red) for comparison in (alone, together)]
        return together if len(own[0]) != len(own[1]) else alone


def _with(comparison: Comparison, task: Task, change: Change) -> list[Change]:
    """The comparison's changes, with another one for a task."""
    return [change if other.task == task else other for other in comparison.changes]
