"""Finds lines that the user has not committed and that an edit would drop."""

from bot.core.change import FileEdit
from bot.core.text import changes, decode, split
from bot.edit.parts import closest
from bot.index.target import is_stub
from bot.languages.registry import parse


def dropped_line(edit: FileEdit, committed: bytes | None) -> str | None:
    """An uncommitted line that an edit drops from a committed function. A wholly new function may be rewritten."""
    before, head = parse(edit.path, edit.before or ""), parse(edit.path, decode(committed or b""))
    known = {line.strip() for line in [*head.lines, *split(edit.after or "")]}
    for start, end, lines in changes(before.lines, split(edit.after or "")):
        for row in range(start, end):
            line = before.lines[row].strip()
            if not line or line in known or closest(line, lines) is not None:
                continue
            holder = before.holder(row)
            if holder and holder.key in head.symbols and not is_stub(before, holder):
                return line
    return None
