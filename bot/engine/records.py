"""An outcome as JSON, in format 1. A key that a record lacks has its default."""

from dataclasses import asdict
from typing import Any

from bot.core.change import Change, FileEdit
from bot.core.outcome import Attempt, Outcome, Usage
from bot.core.task import Example, Task

_TASK_KEYS = ("id", "path", "line", "symbol", "text", "addressed", "question")  # the rest follows from the text


def to_record(outcome: Outcome) -> dict[str, Any]:
    record = asdict(outcome)
    for holder in (record, *record["changes"]):
        holder["task"] = {key: holder["task"][key] for key in _TASK_KEYS}
    return record


def from_record(record: dict[str, Any]) -> Outcome:
    parts: dict[str, Any] = {
        "task": Task(**record["task"]),
        "attempts": tuple(Attempt(**attempt) for attempt in record["attempts"]),
        "usage": Usage(**record["usage"]),
        "changes": tuple(_change(change) for change in record["changes"]),
        "reversal": _edits(record["reversal"]),
        "calls": tuple(record.get("calls", ())),
        # Records without this key mark an undo only in its wording.
        "is_undo": record.get("is_undo", record["reason"].startswith("undone: ")),
    }
    return Outcome(**(record | parts))


def _edits(data: list[dict[str, Any]]) -> tuple[FileEdit, ...]:
    def field(value: Any) -> Any:
        return tuple(value) if isinstance(value, list) else value

    return tuple(FileEdit(**{name: field(value) for name, value in edit.items()}) for edit in data)


def _change(data: dict[str, Any]) -> Change:
    examples = tuple(Example(**example) for example in data["examples"])
    return Change(Task(**data["task"]), _edits(data["edits"]), data["model"], data["docs_only"], examples)
