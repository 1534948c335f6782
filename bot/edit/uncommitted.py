"""Finds lines that the user has not committed and that an edit would drop."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.core.change import FileEdit
from bot.core.text import changes, decode, split
from bot.edit.parts import closest
from bot.index.target import is_stub
from bot.languages.registry import parse


def dropped_line(edit: FileEdit, committed: bytes | None) -> str | None:
    """An uncommitted line that an edit drops from a committed function. A wholly new function may be rewritten."""
    before, head = parse(edit.path, edit.before or ""), parse(edit.path, decode(committed or b""))
    splices = changes(before.lines, split(edit.after or ""))
    added = {line.strip() for splice in splices for line in splice.lines}
    for start, end, lines in splices:
        for row in range(start, end):
            line, holder = before.lines[row].strip(), before.holder(row)
            if line and holder and holder.key in head.symbols and not is_stub(before, holder):
                old = head.symbols[holder.key]
                if line not in added and not _survives(line, head.lines[old.start : old.end], lines):
                    return line
    return None


def _survives(line: str, committed: Sequence[str], replacement: Sequence[str]) -> bool:
    """Whether a line was committed, or a changed form of it keeps all that the user has typed into it since."""
    index = closest(line, committed)
    was = "" if index is None else committed[index].strip()
    if was == line:
        return True
    index = closest(line, replacement)
    if index is None or replacement[index].strip() == was:
        return False
    old, mine, new = (Counter(re.findall(r"\w+|\S", text)) for text in (was, line, replacement[index]))
    return all(new[token] >= mine[token] for token in mine - old)
