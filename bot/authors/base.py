"""What the loop asks of an author, and tells it."""

from dataclasses import dataclass, field
from typing import Protocol

from bot.core.change import Change
from bot.core.outcome import Usage
from bot.core.task import Task
from bot.verify.symptoms import Symptoms


@dataclass(frozen=True)
class Feedback:
    """What is known when an attempt begins."""

    number: int = 0  # of attempts so far
    specified: bool = False  # failing tests or examples say what the target should do
    assertion: str = ""  # the one that the last candidate failed or, at first, that fails already
    rejection: str = ""  # why the last reply was rejected
    symptoms: Symptoms | None = None  # of the tests that failed before any attempt


@dataclass
class Draft:
    """What one attempt cost and said, filled in as it goes, so that it is known even if the attempt fails."""

    is_first: bool = False  # attempt at its target
    style: str = ""
    reply: str = ""
    diff: str = ""  # of the candidate, if the reply gave one
    usage: Usage = field(default_factory=Usage)


class Author(Protocol):
    task: Task

    def outline(self, tree: str) -> Change:
        """The files, probes and examples that candidates will have, with no edit yet. Raises `Impossible`."""

    def prepare(self) -> None:
        """Loads what writing needs. It runs beside the first test run."""

    def write(self, tree: str, feedback: Feedback, draft: Draft) -> Change:
        """The next candidate. Raises `Rejected` if this attempt gave none, and `Impossible` if none will."""
