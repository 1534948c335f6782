"""The parts of an edit that can be taken back one by one, and the lines that it loses."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from bot.core.text import Splice, changes, indentation, spliced
from bot.index.target import PLACEHOLDER
from bot.languages.source import Source

SIMILAR = 0.6  # a new line this much like an old one is that line, changed
_ACTS = re.compile(r"\s*(?:(?:assert|raise|throw|del|delete)\b|(?:await )?(?P<root>[\w$]+)[.[(!].*(?<![,:{])$)")
_KEYWORDS = ("if", "for", "while", "switch", "catch", "return", "function")


@dataclass(frozen=True)
class Part:
    lost: tuple[str, ...]
    added: tuple[str, ...]
    without: str = field(compare=False)  # the edited file with this part taken back
    goes_last: bool = False  # a lost line is put back after the new lines that took its place, not before them


def closest(line: str, others: Sequence[str]) -> int | None:
    """Which of some lines is a changed form of `line`."""
    stripped = [other.strip() for other in others]
    return next((stripped.index(m) for m in difflib.get_close_matches(line.strip(), stripped, 1, SIMILAR)), None)


def hunk_rows(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[range, range]]:
    """The rows of each change, before and after."""
    shift = 0
    for start, end, lines in changes(old, new):
        yield range(start, end), range(start + shift, start + shift + len(lines))
        shift += len(lines) - (end - start)


def successors(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each old row, the new row that takes its place. A line that was only deleted has none."""
    found: dict[int, int] = {}
    row = shift = 0
    for before, after in hunk_rows(old, new):
        found |= {kept: kept + shift for kept in range(row, before.start)}
        for changed in before if after else ():
            found[changed] = after.start + (closest(old[changed], new[after.start : after.stop]) or 0)
        row, shift = before.stop, after.stop - before.stop
    return found | {kept: kept + shift for kept in range(row, len(old))}


def _actions(source: Source, span: range) -> dict[int, str]:
    """The statements that check something or act on more than a local variable, each with its first word."""
    found = {}
    for row in span:
        holder, match = source.holder(row), _ACTS.match(source.lines[row].rstrip())
        if match and holder and row > holder.line and row not in source.string_rows and match["root"] not in _KEYWORDS:
            binding = rf"(?m)^\s*(?:(?:let|const|var|mut) )*{re.escape(match['root'] or ' ')}\s*(?::[^=\n]*)?=(?!=)"
            if not re.search(binding, source.code(holder)):
                found[row] = match["root"] or match[0].strip()
    return found


def lost_actions(old: Source, new: Source) -> list[int]:
    """The rows of the actions in `old` that have no counterpart in `new`, changed or moved."""
    hunks = list(hunk_rows(old.lines, new.lines))
    added = {row: word for _, after in hunks for row, word in _actions(new, after).items()}
    moved = set().union(*(new.names(after.start, after.stop) for _, after in hunks if after))
    return [
        row
        for before, _ in hunks
        for row, word in _actions(old, before).items()
        if not PLACEHOLDER.fullmatch(old.lines[row].strip())
        if closest(old.lines[row], [new.lines[other] for other in added if added[other] == word]) is None
        if not old.names(row, row + 1) <= moved
    ]


def parts_of(old: Source, new: Source) -> Iterator[Part]:
    """Whole hunks, then single lines in them. The last come first, so that a use goes before its import."""

    def part(before: range, after: range) -> Part:
        lost, added = old.lines[before.start : before.stop], new.lines[after.start : after.stop]
        return Part(tuple(lost), tuple(added), spliced(new.lines, [Splice(after.start, after.stop, lost)]))

    hunks, lost = list(hunk_rows(old.lines, new.lines))[::-1], lost_actions(old, new)
    yield from (part(*hunk) for hunk in hunks)
    for before, after in hunks:
        at, changed = after.start, []
        for row in before:
            if row in lost:
                yield part(range(row, row + 1), range(at, at))
                leaves = re.compile(rf"{indentation(old.lines[row])}(?:return|raise|throw|break|continue)\b")
                if at < after.stop and not any(map(leaves.match, new.lines[at : after.stop])):
                    yield replace(part(range(row, row + 1), range(after.stop, after.stop)), goes_last=True)
            elif (offset := closest(old.lines[row], new.lines[at : after.stop])) is not None:
                changed.append(at + offset)
                at += offset + 1
                yield part(range(row, row + 1), range(at - 1, at))
        yield from (part(range(0), range(row, row + 1)) for row in _actions(new, after) if row not in changed)
