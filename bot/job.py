"""One task's progress through the pipeline."""

from dataclasses import dataclass, field, replace

from bot.authors.base import Author, Feedback
from bot.edit.change import Change
from bot.errors import Rejected
from bot.results import Attempt, Outcome, Usage
from bot.verify.judge import TestsFailed, Verdict
from bot.verify.opinion import Camp


class Repeated(Rejected):
    """The candidate was tried before."""


class Unconfirmed(Rejected):
    """The candidate passed, but no other sample behaves like it yet."""


@dataclass
class Job:
    author: Author
    feedback: Feedback | None = None  # None until the tests have run once
    attempts: list[Attempt] = field(default_factory=list)
    seen: dict[int, int] = field(default_factory=dict)  # a candidate's code, and its attempt
    best: Verdict | None = None  # a candidate that made nothing worse, while some tests stay red
    obstacle: str = ""  # why `best` is held, if it is good enough for that
    unconfirmed: list[Camp] = field(default_factory=list)  # they passed, and wait for a second opinion
    passed: set[int] = field(default_factory=set)  # the code of each
    doubt: str = ""  # what speaks against those
    confirmed: int | None = None  # the code of one that needs no further opinion
    reason: str = ""  # why the most telling attempt failed
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    outcome: Outcome | None = None

    @property
    def change(self) -> Change:
        assert self.best
        return self.best.change_for(self.author.task)

    @property
    def is_unopposed(self) -> bool:
        """Whether a candidate waits for a second opinion, and no other sample could be read."""
        return bool(self.unconfirmed) and not self.doubt

    def learn(self, feedback: Feedback, rejection: Rejected) -> None:
        """Notes a failed attempt, for the next one and for the verdict."""
        tested = isinstance(rejection, TestsFailed)
        if isinstance(rejection, TestsFailed):
            feedback = replace(feedback, assertion=rejection.assertion)
        if tested or not (self.seen or isinstance(rejection, Repeated)):
            self.reason = str(rejection)
        if self.unconfirmed:  # a second opinion must be independent, so it hears of no failure
            self.doubt = self.doubt or ("the other samples fail the tests" if tested else "")
        self.feedback = Feedback() if self.unconfirmed else replace(feedback, rejection=str(rejection))

    def keep(self, verdict: Verdict, obstacle: str) -> None:
        if not self.best or self.best.base != verdict.base or len(verdict.fixed) >= len(self.best.fixed):
            self.best, self.obstacle = verdict, obstacle
