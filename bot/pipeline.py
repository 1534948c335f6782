"""The loop: ask for a candidate, test it, deliver it or ask again."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from bot.authors.base import Author, Draft, Feedback
from bot.config import Settings
from bot.delivery import Delivery, Destination
from bot.edit.change import Change, code_of
from bot.errors import BotError, Impossible, Rejected, RunEnded, Undeliverable
from bot.git.trees import edited_tree, tree_diff
from bot.job import Job, Repeated, Unconfirmed
from bot.progress import Progress
from bot.results import Attempt, Outcome, Usage
from bot.verify.evidence import Gate
from bot.verify.judge import TestsFailed, Verdict
from bot.verify.opinion import Camp
from bot.verify.repair import repairs

# Every task gets its first attempt before any gets its second, and its third before any gets its fourth.
# Finer turns would keep emptying the server's prompt cache.
ROUNDS = (1, 3)
KEPT_OUTPUT = 4000


class Pipeline:
    def __init__(
        self,
        gate: Gate,
        destination: Destination,
        settings: Settings,
        progress: Progress,
        record: Callable[[Outcome], None],
    ) -> None:
        self._gate = gate
        self._judge = gate.judge
        self._destination = destination
        self._repairs = settings.repair
        self._attempts = settings.attempts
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
        done = bool(job.best) and self._reconsider(job)
        job.feedback = job.feedback or self._first_feedback(job)
        while not done and len(job.attempts) < limit:
            self._progress.attempt(len(job.attempts) + 1, self._attempts)
            done = self._attempt(job, replace(job.feedback, number=len(job.attempts)))

    def _attempt(self, job: Job, feedback: Feedback) -> bool:
        """Whether the task needs no further attempt for now."""
        draft, diff, change = Draft(), "", None
        try:
            try:
                change = job.author.write(self._destination.tree, feedback, draft)
            finally:
                job.usage += draft.usage
            diff = self._diff_if_new(job, change, feedback.number + 1)
            job.attempts.append(Attempt(draft.style, draft.reply, "passed", diff))
            self._progress.status("testing")
            self._settle(job, change)
        except Rejected as rejection:
            output = rejection.output[-KEPT_OUTPUT:] if isinstance(rejection, TestsFailed) else ""
            job.attempts[feedback.number :] = [Attempt(draft.style, draft.reply, str(rejection), diff, output)]
            self._progress.rejected(str(rejection))
            job.learn(feedback, rejection)
            # Only once: the more candidates are searched, the likelier one passes the tests by chance.
            searches = self._repairs and feedback.specified and not feedback.number
            return searches and self._repair(job, change if isinstance(rejection, TestsFailed) else None)
        return True

    def _repair(self, job: Job, near_miss: Change | None) -> bool:
        """Whether a one-place change, to the code as it stands or to a failed candidate, ends the attempt well."""
        failed, tree = job.attempts[-1], self._destination.tree
        self._progress.status("searching for a one-place change")
        for change in repairs(self._judge, tree, job.author.outline(tree), near_miss):
            style = f"{failed.style}, then one place changed in {'the reply' if change.model else 'the old code'}"
            with suppress(Rejected):
                diff = self._diff_if_new(job, change, len(job.attempts))
                job.attempts[-1] = Attempt(style, failed.reply, "passed", diff)
                self._settle(job, change)
                return True
            job.attempts[-1] = failed
        return False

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

    def _diff_if_new(self, job: Job, change: Change, attempt: int) -> str:
        """No candidate is tested twice. One that waits for a second opinion may come again, as a vote."""
        code = code_of(change)
        if code in job.seen and code not in job.passed:
            raise Repeated(f"the same edit as in attempt {job.seen[code]}")
        repo, tree = self._judge.repo, self._destination.tree
        diff = tree_diff(repo, tree, edited_tree(repo, tree, change.edits))
        job.seen[code] = attempt
        return diff

    def _settle(self, job: Job, change: Change) -> None:
        """Delivers a candidate, holds it, or leaves it waiting for other tasks. Raises `Rejected` if it is wrong."""
        verdict = self._with_others(job, self._judge.compare(self._destination.tree, [change]))
        if shortfall := self._gate.shortfall(verdict, change):
            job.keep(verdict, str(shortfall.failure) if shortfall.is_doubtful else "")
            raise shortfall.failure
        if code_of(change) != job.confirmed and self._gate.wants_second_opinion(verdict):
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
        """The earlier candidate that this one gives a clear lead. Raises `Unconfirmed` if there is none."""
        opinions = self._gate.opinions
        job.passed.add(code_of(verdict.changes[0]))
        for camp in job.unconfirmed:
            if doubt := opinions.difference(verdict, camp.change):
                job.doubt = doubt
                continue
            camp.votes += 1
            if doubt := opinions.dissent(verdict, camp, job.unconfirmed):
                job.doubt = doubt
                raise Unconfirmed("it agrees with one sample, but not with another; asking for more")
            job.unconfirmed, job.passed, job.confirmed = [], set(), code_of(camp.change)
            return self._judge.compare(verdict.base, [camp.change])
        job.unconfirmed.append(Camp(verdict))
        raise Unconfirmed("it passes, but so did the old code; asking for a second sample that agrees")

    def _reconsider(self, job: Job) -> bool:
        """Tries a waiting candidate again, now that other tasks have moved on. False if it will not do."""
        change, job.best, job.obstacle = job.change, None, ""
        try:
            self._settle(job, change)
        except Rejected as rejection:
            job.reason = job.reason or str(rejection)
            job.feedback = Feedback() if job.unconfirmed else job.feedback
            return False
        return True

    def _settle_what_waits(self) -> None:
        tree = None
        while tree != self._destination.tree:
            tree = self._destination.tree
            for job in self._open():
                if job.best or job.is_unopposed:
                    with self._working_on(job):
                        self._work(job, self._attempts)
                        if job.is_unopposed:
                            job.best = job.unconfirmed.pop().verdict
                            job.confirmed = code_of(job.change)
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
            job.best = max(job.unconfirmed, key=lambda camp: camp.votes).verdict
            job.obstacle = f"no test asks for the edit, and too few samples agree: {job.doubt or ending}"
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
