"""One task's progress through the loop."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from bot.authors.base import Author, Draft, Feedback
from bot.core.change import Change
from bot.core.errors import BotError, Rejected
from bot.core.outcome import Attempt, Outcome, Usage
from bot.core.progress import Progress
from bot.core.task import Task
from bot.edit.replay import code_of
from bot.verify.comparison import Comparer, Comparison, TestsFailed
from bot.verify.goals.base import Goal
from bot.verify.symptoms import Symptoms

KEPT_OUTPUT = 4000
PLAIN_ATTEMPTS = 2  # for a plain TODO without a failing test of its own


class Repeated(Rejected):
    """The candidate was tried before, and was no good."""


class Unconfirmed(Rejected):
    """The candidate passed, but whether it does the task is not known yet."""


@dataclass(frozen=True)
class Hold:
    """A candidate that the user gets to read, unless something better comes."""

    comparison: Comparison
    reason: str
    calls: tuple[str, ...] = ()


@dataclass
class Job:
    author: Author
    goal: Goal
    most_attempts: int
    feedback: Feedback | None = None  # None until the tests have run once
    has_own_tests: bool = False  # some that fail belong to the task
    attempts: list[Attempt] = field(default_factory=list)
    refused: dict[int, int] = field(default_factory=dict)  # the code of each bad candidate, and its attempt
    waiting: Comparison | None = None  # a candidate that made nothing worse, and may land once other tasks have
    is_blocked: bool = False  # only other tasks can help that candidate, so no attempt is made meanwhile
    hold: Hold | None = None
    reason: str = ""  # why the most telling attempt failed
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    outcome: Outcome | None = None

    @property
    def task(self) -> Task:
        return self.author.task

    def needs_attempt(self, limit: int) -> bool:
        return not self.outcome and not self.is_blocked and len(self.attempts) < min(limit, self.most_attempts)

    def begin(self, comparer: Comparer, tree: str, progress: Progress) -> Feedback:
        """Runs the tests as they stand, while the model loads."""
        outline = self.author.outline(tree)
        loading = threading.Thread(target=self._prepare, daemon=True)
        loading.start()
        progress.status("running the tests as they are")
        standing = comparer.as_it_stands(tree, outline)
        red, own = comparer.own_red_tests(standing, outline), self.goal.witness_candidates(standing, outline)
        others = [test for test in standing.red if test not in red]
        if obstacle := comparer.own_skips(standing) or comparer.advice(standing.after, others).removeprefix("; "):
            progress.note(f"the tests do not run as they do for you: {obstacle}")
        self.has_own_tests = bool(own)
        if not own and not self.task.addressed:  # no attempt can end in a commit
            self.most_attempts = min(self.most_attempts, PLAIN_ATTEMPTS)
        progress.status("loading the model")
        loading.join()
        if not red:
            return Feedback()
        tests = [test for test in own if test in standing.after.tests] or red
        return Feedback(0, True, standing.after.tests[tests[0]].message, symptoms=Symptoms(comparer, standing, tests))

    def _prepare(self) -> None:
        with suppress(BotError):  # the first request meets the same error, and reports it
            self.author.prepare()

    def write(self, tree: str, draft: Draft) -> Change:
        try:
            return self.author.write(tree, replace(self.feedback or Feedback(), number=len(self.attempts)), draft)
        finally:
            self.usage += draft.usage

    @contextmanager
    def testing(self, change: Change, number: int) -> Iterator[None]:
        """No bad candidate is tested twice. One that only lacked support may come again, as a vote."""
        if (code := code_of(change)) in self.refused:
            raise Repeated(f"the same edit as in attempt {self.refused[code]}")
        try:
            yield
        except Rejected as rejection:
            if not isinstance(rejection, Unconfirmed) and (self.task.addressed or self.has_own_tests):
                self.refused[code] = number + 1
            raise

    def log(self, draft: Draft, rejection: Rejected | None, number: int) -> None:
        """Notes an attempt's result, for the next attempt and for the outcome."""
        output = rejection.output[-KEPT_OUTPUT:] if isinstance(rejection, TestsFailed) else ""
        self.attempts[number:] = [Attempt(draft.style, draft.reply, str(rejection or "passed"), draft.diff, output)]
        if not rejection or not self.feedback:
            return
        if (draft.diff or not self.refused) and not isinstance(rejection, Repeated):
            self.reason = str(rejection)
        if isinstance(rejection, TestsFailed):
            self.feedback = replace(self.feedback, assertion=rejection.assertion)
            if self.feedback.symptoms:
                self.feedback.symptoms.watch(rejection.tests)
        self.feedback = replace(self.feedback, rejection=str(rejection))
        # Samples must be independent to agree, so they hear of no failure.
        if self.hold and not self.waiting and not self.has_own_tests:
            self.feedback = Feedback()
