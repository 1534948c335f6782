"""What became of a task."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from bot.edit.change import Change, FileEdit
from bot.tasks.examples import Example
from bot.tasks.task import Task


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
    status: str  # committed, applied, held, failed, answered or skipped
    reason: str = ""
    evidence: str | None = None
    commit: str | None = None
    diff: str = ""
    answer: str = ""
    attempts: tuple[Attempt, ...] = ()
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    changes: tuple[Change, ...] = ()  # what `bot accept` commits
    reversal: tuple[FileEdit, ...] = ()  # what takes an applied edit out of the working tree again

    def as_json(self) -> dict[str, Any]:
        seconds = {"total": self.seconds, "model": self.usage.model_seconds, "tests": self.usage.test_seconds}
        return {
            **self.task.as_json(),
            **{name: getattr(self, name) for name in ("status", "reason", "evidence", "commit", "diff")},
            **({"answer": self.answer} if self.status == "answered" else {}),
            "attempts": len(self.attempts),
            "tokens": {"prompt": self.usage.prompt_tokens, "output": self.usage.output_tokens},
            "seconds": {name: round(value, 2) for name, value in seconds.items()},
        }

    def stored(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_stored(cls, data: dict[str, Any]) -> "Outcome":
        parts: dict[str, Any] = {
            "task": Task(**data["task"]),
            "attempts": tuple(Attempt(**attempt) for attempt in data["attempts"]),
            "usage": Usage(**data["usage"]),
            "changes": tuple(_change(change) for change in data["changes"]),
            "reversal": _edits(data["reversal"]),
        }
        return cls(**(data | parts))


def tally(outcomes: Iterable[Outcome]) -> str:
    """Such as "2 committed, 1 held"."""
    counts = Counter(outcome.status for outcome in outcomes)
    return ", ".join(f"{count} {status}" for status, count in counts.items())


def _edits(data: list[dict[str, Any]]) -> tuple[FileEdit, ...]:
    return tuple(replace(FileEdit(**edit), probes=tuple(edit["probes"])) for edit in data)


def _change(data: dict[str, Any]) -> Change:
    examples = tuple(Example(**example) for example in data["examples"])
    return Change(Task(**data["task"]), _edits(data["edits"]), data["model"], data["docs_only"], examples)
