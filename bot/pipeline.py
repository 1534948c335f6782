"""The loop: ask for a candidate, test it, deliver it or ask again."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from bot.authors.base import Author, Draft, Feedback
from bot.delivery import Delivery, Destination
from bot.edit.change import Change
from bot.errors import BotError, Impossible, Rejected, RunEnded, Undeliverable
from bot.git.trees import edited_tree, tree_diff
from bot.job import Job, Repeated, Unconfirmed, code_of
from bot.progress import Progress
from bot.results import Attempt, Outcome, Usage
from bot.verify.evidence import Gate
from bot.verify.judge import TestsFailed, Verdict
from bot.verify.report import EXAMPLE

# Every task gets its first attempt before any gets its second, and its third before any gets its fourth.
# Finer turns would keep emptying the server's prompt cache.
ROUNDS = (1, 3)
KEPT_OUTPUT = 4000


class Pipeline:
    def __init__(
        self, gate: Gate, destination: Destination, attempts: int, progress: Progress, record: Callable[[Outcome], None]
    ) -> None:
        self._gate = gate
        self._judge = gate.judge
        self._destination = destination
        self._attempts = attempts
        self._progress = progress
        self._record = record
        self._jobs: list[Job] = []
        self._mark = (time.monotonic(), 0.0)

    def run(self, authors: Sequence[Author]) -> None:
        """Reports one outcome for every task, also when an error or Ctrl-C ends the run."""
        self._jobs = [Job(author) for author in authors]
        ending = "the run stopped"
        try:
            for limit in (*ROUNDS, self._attempts):
                for job in self._open():
                    with self._working_on(job):
                        self._work(job, min(limit, self._attempts))
            self._settle_what_waits()
            ending = ""
        except RunEnded as ended:
            ending = str(ended)
        except BotError as error:
            ending = str(error)
            raise
        finally:
            for job in self._open():
                self._give_up(job, ending)

    def _work(self, job: Job, limit: int) -> None:
        job.feedback = job.feedback or self._first_feedback(job)
        done = bool(job.best) and self._reconsider(job)
        while not done and len(job.attempts) < limit:
            self._progress.attempt(len(job.attempts) + 1, self._attempts)
            done = self._attempt(job, replace(job.feedback, number=len(job.attempts)))

    def _attempt(self, job: Job, feedback: Feedback) -> bool:
        """Whether the task needs no further attempt for now."""
        draft, diff = Draft(), ""
        try:
            try:
                change = job.author.write(self._destination.tree, feedback, draft)
            finally:
                job.usage += draft.usage
            diff = self._diff_if_new(job, change)
            job.attempts.append(Attempt(draft.style, draft.reply, "passed", diff))
            self._progress.status("testing")
            self._settle(job, change, is_new=True)
        except Rejected as rejection:
            output = rejection.output[-KEPT_OUTPUT:] if isinstance(rejection, TestsFailed) else ""
            job.attempts[feedback.number :] = [Attempt(draft.style, draft.reply, str(rejection), diff, output)]
            self._progress.rejected(str(rejection))
            job.learn(feedback, rejection)
            return False
        return True

    def _first_feedback(self, job: Job) -> Feedback:
        """Runs the tests as they stand, while the model loads."""
        tree = self._destination.tree
        outline = job.author.outline(tree)
        loading = threading.Thread(target=_quietly_prepare, args=(job.author,), daemon=True)
        loading.start()
        self._progress.status("running the tests as they are")
        verdict = self._judge.as_it_stands(tree, outline)
        own = self._judge.reaching(verdict, outline, [*verdict.red, *verdict.after.having("xfailed")])
        self._progress.status("loading the model")
        loading.join()
        return Feedback(specified=bool(own), assertion=verdict.after.tests[own[0]].message if own else "")

    def _diff_if_new(self, job: Job, change: Change) -> str:
        """No candidate is tested twice. One that comes again while it waits for a second opinion has got it."""
        code = code_of(change)
        if code in job.seen and not any(code == code_of(verdict.changes[0]) for verdict in job.unconfirmed):
            raise Repeated(f"the same edit as in attempt {job.seen[code]}")
        repo, tree = self._judge.repo, self._destination.tree
        diff = tree_diff(repo, tree, edited_tree(repo, tree, change.edits))
        job.seen[code] = len(job.attempts) + 1
        return diff

    def _settle(self, job: Job, change: Change, *, is_new: bool = False) -> None:
        """Delivers a candidate, holds it, or leaves it waiting for other tasks. Raises `Rejected` if it is wrong."""
        verdict = self._with_others(job, self._judge.compare(self._destination.tree, [change]))
        if own := self._judge.reaching(verdict, change, verdict.red):
            failure = self._judge.failure(verdict.after, own, "still fails")
            # Where tests vouch for the edit and only a doctest objects, the doctest may be what is wrong.
            only_doctests = all(test.startswith(EXAMPLE) for test in verdict.red) and not any(
                example.needs for example in change.examples
            )
            vouched = any(not test.startswith(EXAMPLE) for test in verdict.fixed)
            job.keep(verdict, str(failure) if only_doctests and vouched else "")
            raise failure
        expected = [] if verdict.fixed or change.docs_only else verdict.after.having("xfailed")
        if expected := self._judge.reaching(verdict, change, expected):  # they may be the task's specification
            failure = self._judge.failure(verdict.after, expected, "still fails, as it is marked to")
            job.keep(verdict, str(failure))
            raise failure
        if is_new and self._gate.wants_second_opinion(verdict):
            verdict = self._confirmed(job, verdict)
        try:
            delivery = self._destination.deliver(verdict)
        except Undeliverable as obstacle:
            job.best, job.obstacle = verdict, str(obstacle)
            if isinstance(obstacle, RunEnded):
                raise
            if not verdict.red:
                self._give_up(job, "")
            return
        for member in self._open():
            if any(change.task == member.author.task for change in verdict.changes):
                self._conclude(member, delivery)

    def _with_others(self, job: Job, alone: Verdict) -> Verdict:
        """Several tasks may turn the suite green only together."""
        others = [other.change for other in self._open() if other.best and other is not job]
        if not alone.red or not others:
            return alone
        try:
            together = self._judge.compare(alone.base, [*others, *alone.changes])
        except Rejected:
            return alone
        for other in others if not together.red else ():  # one that is not needed gets a commit of its own
            with suppress(Rejected):
                fewer = self._judge.compare(alone.base, [c for c in together.changes if c.task != other.task])
                together = together if fewer.red else fewer
        if not together.red:
            return together
        change = alone.changes[0]
        own = [self._judge.reaching(verdict, change, verdict.red) for verdict in (alone, together)]
        return together if len(own[0]) != len(own[1]) else alone

    def _confirmed(self, job: Job, verdict: Verdict) -> Verdict:
        """The earlier candidate that behaves like this one. Raises `Unconfirmed` if there is none."""
        for earlier in job.unconfirmed:
            change = earlier.changes[0]
            is_same = code_of(change) == code_of(verdict.changes[0])
            if is_same or not (difference := self._gate.opinions.difference(verdict, change)):
                job.unconfirmed = []
                return self._judge.compare(verdict.base, [change])
            job.doubt = difference
        job.unconfirmed.append(verdict)
        raise Unconfirmed("it passes, but so did the old code; asking for a second sample that agrees")

    def _reconsider(self, job: Job) -> bool:
        """Tries a waiting candidate again, now that other tasks have moved on. False if it will not do."""
        change, job.best, job.obstacle = job.change, None, ""
        try:
            self._settle(job, change)
        except Rejected as rejection:
            job.reason = job.reason or str(rejection)
            return False
        return True

    def _settle_what_waits(self) -> None:
        for job in self._open():
            if job.unconfirmed and not job.doubt:  # no other sample could be read, so nothing speaks against it
                job.best = job.unconfirmed.pop()
        tree = None
        while tree != self._destination.tree:
            tree = self._destination.tree
            for job in self._open():
                if job.best:
                    with self._working_on(job):
                        self._reconsider(job)

    def _open(self) -> Iterator[Job]:
        return (job for job in self._jobs if not job.outcome)

    @contextmanager
    def _working_on(self, job: Job) -> Iterator[None]:
        self._progress.begin(job.author.task)
        self._mark = (time.monotonic(), self._judge.tester.seconds)
        try:
            yield
        except Impossible as impossible:
            job.reason = f"{impossible}; before that, {job.reason}" if job.reason else str(impossible)
            self._give_up(job, "")
        finally:
            self._charge(job)

    def _charge(self, job: Job) -> None:
        (started, tested), self._mark = self._mark, (time.monotonic(), self._judge.tester.seconds)
        job.seconds += self._mark[0] - started
        job.usage += Usage(test_seconds=self._mark[1] - tested)

    def _give_up(self, job: Job, ending: str) -> None:
        if job.unconfirmed:
            doubt = job.doubt or ending
            job.best, job.obstacle = (
                job.unconfirmed[0],
                f"no test asks for the edit, and no second sample agrees: {doubt}",
            )
        if job.best and job.obstacle:
            self._conclude(job, Delivery("held", job.best, job.obstacle), weigh=not ending and not job.best.red)
        else:
            self._finish(job, Outcome(job.author.task, "skipped" if ending else "failed", ending or job.reason))

    def _conclude(self, job: Job, delivery: Delivery, *, weigh: bool = True) -> None:
        task, verdict, evidence = job.author.task, delivery.verdict, None
        with suppress(Rejected):
            evidence = self._gate.evidence(verdict, verdict.change_for(task)) if weigh else None
        self._finish(job, delivery.outcome(self._judge.repo, task, evidence))

    def _finish(self, job: Job, outcome: Outcome) -> None:
        self._charge(job)
        job.outcome = replace(outcome, attempts=tuple(job.attempts), usage=job.usage, seconds=job.seconds)
        self._record(job.outcome)


def _quietly_prepare(author: Author) -> None:
    with suppress(BotError):  # the first request meets the same error, and reports it
        author.prepare()
