"""Gives every task exactly one outcome, with the time and tokens that it took."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from bot.core.errors import AlreadyDone, BotError, Impossible, Rejected, RunEnded
from bot.core.outcome import Outcome, Usage
from bot.core.progress import Progress
from bot.engine.delivery import Delivery
from bot.engine.job import Hold, Job
from bot.verify.runs import TreeRunner


class Ledger:
    def __init__(
        self, jobs: Sequence[Job], runs: TreeRunner, progress: Progress, record: Callable[[Outcome], None]
    ) -> None:
        self.jobs = jobs
        self.record = record
        self._runs = runs
        self._progress = progress
        self._mark = (time.monotonic(), 0.0)

    @contextmanager
    def closing(self) -> Iterator[None]:
        """Jobs that are still open at the end get their outcome, also after an error or Ctrl-C."""
        ending = "the run stopped"
        try:
            yield
            ending = ""
        except RunEnded as ended:
            ending = str(ended)
        except BotError as error:
            ending = str(error)
            raise
        finally:
            for job in (job for job in self.jobs if not job.outcome):
                self.give_up(job, ending)

    @contextmanager
    def working_on(self, job: Job) -> Iterator[None]:
        self._progress.begin(job.task)
        self._mark = (time.monotonic(), self._runs.seconds)
        try:
            yield
        except AlreadyDone as done:
            self.finish(job, Outcome(job.task, "skipped", str(done)))
        except Impossible as impossible:
            job.reason = f"{impossible}; before that, {job.reason}" if job.reason else str(impossible)
            self.give_up(job)
        finally:
            self._charge(job)

    def give_up(self, job: Job, ending: str = "") -> None:
        """`ending` says why the whole run is over, if it is."""
        if job.hold and job.hold.comparison.is_presumed and not ending:
            self._confirm(job, job.hold)
        if not (hold := job.hold):
            self.finish(job, Outcome(job.task, "skipped" if ending else "failed", ending or job.reason))
            return
        delivery = Delivery("held", hold.comparison, hold.reason)
        outcome = delivery.outcome(self._runs.project.repo, hold.comparison.change_for(job.task))
        with suppress(Rejected):
            if not ending and not hold.comparison.red:
                evidence = job.goal.prover.evidence(hold.comparison, hold.comparison.change_for(job.task))
                outcome = replace(outcome, evidence=evidence.level)
        self.finish(job, replace(outcome, calls=hold.calls))

    def _confirm(self, job: Job, hold: Hold) -> None:
        """An edit is worth reading only if the whole suite passes."""
        try:
            job.hold = replace(
                hold, comparison=job.goal.comparer.compare(hold.comparison.base, hold.comparison.changes)
            )
        except Rejected as rejection:
            job.hold, job.reason = None, str(rejection)

    def finish(self, job: Job, outcome: Outcome) -> None:
        self._charge(job)
        job.outcome = replace(outcome, attempts=tuple(job.attempts), usage=job.usage, seconds=job.seconds)
        self.record(job.outcome)

    def _charge(self, job: Job) -> None:
        (started, tested), self._mark = self._mark, (time.monotonic(), self._runs.seconds)
        job.seconds += self._mark[0] - started
        job.usage += Usage(test_seconds=self._mark[1] - tested)
