"""How work in progress is reported. This base class reports nothing."""

from collections.abc import Sequence

from bot.core.outcome import Outcome
from bot.core.task import Task


class Progress:
    def begin(self, task: Task) -> None:
        """Work turns to a task, perhaps not for the first time."""

    def attempt(self, number: int, most: int) -> None:
        """An attempt at the current task begins."""

    def rejected(self, reason: str) -> None:
        """The attempt has failed."""

    def status(self, text: str) -> None:
        """What is going on now; the next status replaces it."""

    def note(self, text: str) -> None:
        """Something that the user should be able to read afterwards."""

    def choose(self, question: str, options: Sequence[str]) -> int | None:
        """The option that the user picks, where there is a user to ask."""
        return None

    def left(self, tasks: Sequence[Task]) -> None:
        """The run ends without having done these, although it was asked to."""

    def finished(self, outcome: Outcome) -> None:
        """A task has its outcome."""
