"""One line of the doctor's report."""

from dataclasses import dataclass

from bot.core.errors import BotError


@dataclass(frozen=True)
class Diagnosis:
    topic: str
    status: str  # "ok", "warning", or "failed" where the bot cannot work
    text: str
    advice: str = ""  # what to change

    @classmethod
    def of_error(cls, topic: str, error: BotError) -> "Diagnosis":
        return cls(topic, "failed", str(error), error.hint)
