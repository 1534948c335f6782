"""The loop: ask for a candidate, settle it, and ask again if it will not do."""

from contextlib import suppress
from dataclasses import dataclass, replace

from bot.authors.base import Draft
from bot.authors.repair import RepairSearch
from bot.core.change import Change
from bot.core.errors import Rejected
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.edit.trees import change_diff
from bot.engine.job import Job
from bot.engine.ledger import Ledger
from bot.engine.schedule import turns
from bot.engine.settle import Settler
from bot.verify.comparison import TestsFailed
from bot.verify.goals.base import Verifier


@dataclass(frozen=True)
class Loop:
    ledger: Ledger
    settler: Settler
    verifier: Verifier
    settings: Settings
    progress: Progress

    def run(self) -> None:
        with self.ledger.closing():
            for job, limit in turns(self.ledger.jobs, lambda: self.settler.destination.tree):
                with self.ledger.working_on(job):
                    self.settler.reconsider(job)
                    while job.needs_attempt(limit):
                        self._attempt(job, self.settler.destination.tree)

    def _attempt(self, job: Job, tree: str) -> None:
        job.feedback = job.feedback or job.begin(self.verifier.comparer, tree, self.progress)
        number, draft, change = len(job.attempts), Draft(is_first=not job.attempts), None
        self.progress.attempt(number + 1, job.most_attempts)
        try:
            change = job.write(tree, draft)
            self._try(job, change, draft, number)
        except Rejected as rejection:
            job.log(draft, rejection, number)
            self.progress.rejected(str(rejection))
            # Only once: the more candidates are searched, the likelier one passes the tests by chance.
            if self.settings.repair and job.task.asks_for_fix and job.has_own_tests and draft.is_first:
                self._repair(job, tree, change if isinstance(rejection, TestsFailed) else None, draft, number)

    def _repair(self, job: Job, tree: str, near_miss: Change | None, failed: Draft, number: int) -> None:
        self.progress.status("searching for a one-place change")
        attempt, standing = job.attempts[number], self.verifier.comparer.as_it_stands(tree, job.author.outline(tree))
        for change in RepairSearch(self.verifier, standing).repairs(near_miss):
            style = f"{failed.style}, then one place changed in {'the reply' if change.model else 'the old code'}"
            with suppress(Rejected):
                self._try(job, change, replace(failed, style=style), number)
                return
        job.attempts[number] = attempt

    def _try(self, job: Job, change: Change, draft: Draft, number: int) -> None:
        with job.testing(change, number):
            draft.diff = change_diff(self.verifier.comparer.repo, self.settler.destination.tree, change)
            job.log(draft, None, number)
            self.progress.status("testing")
            self.settler.settle(job, change)
