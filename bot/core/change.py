"""A candidate: edits that can be replayed on any version of their files."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.core.task import Example, Task


@dataclass(frozen=True)
class FileEdit:
    path: str
    before: str | None  # without the task's comment; None for a new file
    after: str | None  # None for a deleted one
    task_id: str = ""  # whose comment to remove, in whichever version has it
    probes: tuple[str, ...] = ()  # keys of the functions that tests must run for the edit to be exercised
    invented: tuple[str, ...] = ()  # in one of many samples, names and values that come or go unasked
    omitted: tuple[str, ...] = ()  # what the task lists beside something that a patch brings, and the function lacks
    reversed: tuple[str, ...] = ()  # conditions that a patch turns into their opposite unasked


@dataclass(frozen=True)
class Change:
    """One candidate for one task."""

    task: Task
    edits: tuple[FileEdit, ...]
    model: str = ""
    docs_only: bool = False
    examples: tuple[Example, ...] = ()
    caught: tuple[str, ...] = ()  # for new tests, a planted fault that each catches


def joined(edits: Iterable[FileEdit]) -> tuple[FileEdit, ...]:
    """An edit that goes on from another becomes one with it."""
    starts: dict[tuple[str, str | None], FileEdit] = {}
    for edit in edits:
        first = starts.pop((edit.path, edit.before), edit)
        starts[edit.path, edit.after] = replace(edit, before=first.before)
    return tuple(starts.values())
