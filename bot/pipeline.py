"""The loop: ask for a candidate, test it, deliver it or ask again."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from bot.authors.base import Author, Draft, Feedback
from bot.delivery import Delivery, Destination
from bot.edit.change import Change
from bot.errors import BotError, Impossible, Rejected, RunEnded, Undeliverable
from bot.git.trees import edited_tree, tree_diff
from bot.progress import Progress
from bot.results import Attempt, Outcome, Usage
from bot.syntax.source import parse
from bot.verify.evidence import Gate
from bot.verify.judge import TestsFailed, Verdict
from bot.verify.report import EXAMPLE

# Every task gets its first attempt before any gets its second, and its third before any gets its fourth.
# Finer turns would keep emptying the server's prompt cache.
ROUNDS = (1, 3)
KEPT_OUTPUT = 4000


class Repeated(Rejected):
    """The candidate was tried before."""


@dataclass
class Job:
    """A task's progress."""

    author: Author
    feedback: Feedback | None = None  # None until the tests have run once
    attempts: list[Attempt] = field(default_factory=list)
    seen: dict[int, int] = field(default_factory=dict)  # a candidate's code, and its attempt
    best: Verdict | None = None  # a candidate that made nothing worse, while some tests stay red
    obstacle: str = ""  # why `best` is held, if it is good enough for that
    reason: str = ""  # why the most telling attempt failed
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    outcome: Outcome | None = None

    @property
    def change(self) -> Change:
        assert self.best
        return self.best.change_for(self.author.task)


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
        feedback = job.feedback = job.feedback or self._first_feedback(job)
        if job.best and self._reconsider(job):
            return
        while len(job.attempts) < limit:
            self._progress.attempt(len(job.attempts) + 1, self._attempts)
            draft, diff, result, output = Draft(), "", "passed", ""
            try:
                change = job.author.write(self._destination.tree, replace(feedback, number=len(job.attempts)), draft)
                diff = self._diff_if_new(job, change)
                self._progress.status("testing")
                job.attempts.append(Attempt(draft.style, draft.reply, result, diff))
                job.usage, draft.usage = job.usage + draft.usage, Usage()
                self._settle(job, change)
                return
            except TestsFailed as failure:
                feedback = replace(feedback, assertion=failure.assertion, rejection=str(failure))
                result, output = str(failure), failure.output[-KEPT_OUTPUT:]
                job.reason = result
            except Rejected as rejection:
                feedback = replace(feedback, rejection=str(rejection))
                result = str(rejection)
                job.reason = job.reason if isinstance(rejection, Repeated) or job.seen else result
            job.feedback, job.usage = feedback, job.usage + draft.usage
            job.attempts[len(job.attempts) - bool(diff) :] = [Attempt(draft.style, draft.reply, result, diff, output)]
            self._progress.rejected(result)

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
        """Candidates that differ only in comments or layout are tested once."""
        sources = [parse(edit.path, edit.after or "") for edit in change.edits]
        code = hash(tuple(source.text if change.docs_only else tuple(source.shape()) for source in sources))
        if code in job.seen:
            raise Repeated(f"the same edit as in attempt {job.seen[code]}")
        repo, tree = self._judge.repo, self._destination.tree
        diff = tree_diff(repo, tree, edited_tree(repo, tree, change.edits))
        job.seen[code] = len(job.attempts) + 1
        return diff

    def _settle(self, job: Job, change: Change) -> None:
        """Delivers a candidate, holds it, or leaves it waiting for other tasks. Raises `Rejected` if it is wrong."""
        verdict = self._with_others(job, self._judge.compare(self._destination.tree, [change]))
        if own := self._judge.reaching(verdict, change, verdict.red):
            failure = self._judge.failure(verdict.after, own, "still fails")
            # Where tests vouch for the edit and only a doctest objects, the doctest may be what is wrong.
            only_doctests = all(test.startswith(EXAMPLE) for test in verdict.red) and not any(
                example.needs for example in change.examples
            )
            vouched = any(not test.startswith(EXAMPLE) for test in verdict.fixed)
            self._keep(job, verdict, str(failure) if only_doctests and vouched else "")
            raise failure
        expected = [] if verdict.fixed or change.docs_only else verdict.after.having("xfailed")
        if expected := self._judge.reaching(verdict, change, expected):  # they may be the task's specification
            failure = self._judge.failure(verdict.after, expected, "still fails, as it is marked to")
            self._keep(job, verdict, str(failure))
            raise failure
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

    def _keep(self, job: Job, verdict: Verdict, obstacle: str) -> None:
        if not job.best or job.best.base != verdict.base or len(verdict.fixed) >= len(job.best.fixed):
            job.best, job.obstacle = verdict, obstacle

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
