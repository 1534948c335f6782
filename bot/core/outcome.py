"""What became of a task."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from bot.core.change import Change, FileEdit
from bot.core.settings import Level
from bot.core.task import Task

Status = Literal["committed", "applied", "held", "failed", "answered", "skipped"]


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    output_tokens: int = 0
    model_seconds: float = 0.0
    test_seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True)
class Attempt:
    style: str
    reply: str = ""
    result: str = ""
    diff: str = ""
    test_output: str = ""


@dataclass(frozen=True)
class Outcome:
    task: Task
    status: Status
    reason: str = ""
    evidence: Level | None = None
    commit: str | None = None
    diff: str = ""
    answer: str = ""
    attempts: tuple[Attempt, ...] = ()
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    changes: tuple[Change, ...] = ()  # what `bot accept` commits
    reversal: tuple[FileEdit, ...] = ()  # what takes an applied edit out of the working tree again
    calls: tuple[str, ...] = ()  # those whose outcome the edit changed, in words
    is_undo: bool = False

    @property
    def verdict(self) -> str:
        return "reverted" if self.is_undo else self.status

    def as_json(self) -> dict[str, Any]:
        seconds = {"total": self.seconds, "model": self.usage.model_seconds, "tests": self.usage.test_seconds}
        return {
            **self.task.as_json(),
            **{name: getattr(self, name) for name in ("status", "reason", "evidence", "commit", "diff")},
            **({"answer": self.answer} if self.status == "answered" else {}),
            "calls": list(self.calls),
            "attempts": len(self.attempts),
            "tokens": {"prompt": self.usage.prompt_tokens, "output": self.usage.output_tokens},
            "seconds": {name: round(value, 2) for name, value in seconds.items()},
        }


def tally(outcomes: Iterable[Outcome]) -> str:
    """Such as "2 committed, 1 held"."""
    counts = Counter(outcome.verdict for outcome in outcomes)
    return ", ".join(f"{count} {status}" for status, count in counts.items())
