"""One line of the doctor's report."""

from dataclasses import dataclass

from bot.errors import BotError


@dataclass(frozen=True)
class Finding:
    topic: str
    status: str  # "ok", "warning", or "failed" where the bot cannot work
    text: str
    advice: str = ""  # what to change

    @classmethod
    def of_error(cls, topic: str, error: BotError) -> "Finding":
        return cls(topic, "failed", str(error), error.hint)
