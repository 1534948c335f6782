"""Replays an edit on any version of its file: HEAD's, the index's or the working tree's."""

from bot.core.change import Change, FileEdit
from bot.core.errors import Rejected
from bot.core.text import Splice, changes, decode, encode, spliced, split
from bot.index.locate import without_task
from bot.languages.registry import parse
from bot.languages.source import Source


class Conflict(Rejected):
    """The lines that an edit changes were changed by someone else too."""


def replay(edit: FileEdit, data: bytes | None) -> bytes | None:
    """One version of a file with the edit made, in that version's own encoding and line ends."""
    text = None if data is None else decode(data)
    if text is not None and edit.task_id and text not in (edit.before, edit.after):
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
    """A hash of a change's code, equal for candidates that differ only in comments or layout."""
    sources = [parse(edit.path, edit.after or "") for edit in change.edits]
    return hash(tuple(source.text if change.docs_only else tuple(source.shape()) for source in sources))


def edit_sources(edit: FileEdit) -> tuple[Source, Source]:
    """The file before and after an edit. One that is not there is empty."""
    return parse(edit.path, edit.before or ""), parse(edit.path, edit.after or "")
