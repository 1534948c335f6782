"""Finds lines that the user has not committed and that an edit would drop."""

import difflib

from bot.edit.change import FileEdit
from bot.edit.scope import is_stub
from bot.syntax.source import parse
from bot.text import changes, decode, split

SIMILAR = 0.6  # a new line this much like an old one is that line, changed


def dropped_line(edit: FileEdit, committed: bytes | None) -> str | None:
    """Only in a function that is committed: where all of it is new, rewriting it is what the task asks for."""
    before, head = parse(edit.path, edit.before or ""), parse(edit.path, decode(committed or b""))
    known = {line.strip() for line in [*head.lines, *split(edit.after or "")]}
    for start, end, lines in changes(before.lines, split(edit.after or "")):
        replacements = [line.strip() for line in lines]
        for row in range(start, end):
            line = before.lines[row].strip()
            if not line or line in known or difflib.get_close_matches(line, replacements, 1, SIMILAR):
                continue
            holder = before.holder(row)
            if holder and holder.key in head.symbols and not is_stub(before, holder):
                return line
    return None
