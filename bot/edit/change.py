"""An edit that can be replayed on any version of its file: HEAD's, the index's or the working tree's."""

from dataclasses import dataclass, replace

from bot.errors import Rejected
from bot.syntax.languages import PYTHON, language_of
from bot.syntax.source import parse
from bot.tasks.examples import Example
from bot.tasks.locate import without_task
from bot.tasks.task import Task
from bot.text import Splice, changes, decode, encode, spliced, split


class Conflict(Rejected):
    """The lines that an edit changes were changed by someone else too."""


@dataclass(frozen=True)
class FileEdit:
    path: str
    before: str | None  # without the task's comment; None for a new file
    after: str | None  # None for a deleted one
    task_id: str = ""  # whose comment to remove, in whichever version has it
    probes: tuple[str, ...] = ()  # keys of the functions that tests must run for the edit to be exercised


@dataclass(frozen=True)
class Change:
    """One candidate for one task."""

    task: Task
    edits: tuple[FileEdit, ...]
    model: str = ""
    docs_only: bool = False
    examples: tuple[Example, ...] = ()

    @property
    def is_one_python_function(self) -> bool:
        return len(self.edits) == 1 and len(self.edits[0].probes) == 1 and language_of(self.edits[0].path) is PYTHON


def replay(edit: FileEdit, data: bytes | None) -> bytes | None:
    """One version of a file with the edit made, in that version's own encoding and line ends."""
    text = None if data is None else decode(data)
    if text is not None and edit.task_id:
        text = without_task(edit.path, text, edit.task_id)
    if text in (edit.before, edit.after):
        return None if edit.after is None else encode(edit.after, data or b"")
    if text is None or edit.before is None or edit.after is None:
        raise Conflict(f"{edit.path} is {'missing' if text is None else 'not as the edit expects it'}")
    merged = merge(edit.before, text, edit.after)
    if merged is None:
        raise Conflict(f"the edited lines of {edit.path} have other changes")
    return encode(merged, data or b"")


def merge(base: str, ours: str, theirs: str) -> str | None:
    """Both sides' changes, or None if they overlap. Unlike in git, changes that only touch do not conflict."""
    lines = split(base)
    kept = changes(lines, split(ours))
    added = [splice for splice in changes(lines, split(theirs)) if splice not in kept]
    if any(_overlap(one, other) for one in kept for other in added):
        return None
    return spliced(lines, kept + added)


def _overlap(one: Splice, other: Splice) -> bool:
    return one.start < other.end and other.start < one.end


def code_of(change: Change) -> int:
    """The same for candidates that differ only in comments or layout."""
    sources = [parse(edit.path, edit.after or "") for edit in change.edits]
    return hash(tuple(source.text if change.docs_only else tuple(source.shape()) for source in sources))


def is_same_code(change: Change, earlier: Change) -> bool:
    """Of two edits to one file, which other tasks may have changed in between."""
    now, then = change.edits[0], earlier.edits[0]
    merged = merge(then.before or "", now.before or "", then.after or "")
    return code_of(change) == code_of(replace(earlier, edits=(replace(then, after=merged),)))
