"""The ways in which work stops."""


class BotError(Exception):
    """The bot cannot run. The message names the cause, and `hint` the next step."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class OutOfTime(BotError):
    """The run's time budget is spent."""

    def __init__(self) -> None:
        super().__init__("the time budget is spent", "Run `bot apply`, which has no such budget.")


class Rejected(Exception):
    """One candidate is no good; another attempt may be."""


class Unreadable(Rejected):
    """The reply holds no edit that applies and parses."""


class Unchanged(Rejected):
    """The reply leaves the code as it is."""


class Impossible(Exception):
    """No attempt at this task can succeed."""


class AlreadyDone(Impossible):
    """Other work has done the task."""


class Undeliverable(Exception):
    """A verified edit cannot be committed or written now, so it is held."""


class RunEnded(Undeliverable):
    """Something stops all deliveries, such as a branch that someone else has moved. The run ends."""
