"""Applies replacements of characters, as linters give them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import TypeVar

from bot.core.text import Splice, changes, split
from bot.languages.checker import Position, Replacement

T = TypeVar("T")


def compatible(fixes: Iterable[T], parts_of: Callable[[T], Sequence[Replacement]]) -> list[T]:
    """Those that do not collide with an earlier one. Several may share a part, such as an import."""
    taken: dict[int, set[Replacement]] = {}  # by line
    kept = []
    for fix in fixes:
        spread = [(row, part) for part in parts_of(fix) for row in range(part.start[0], part.end[0] + 1)]
        if not any(_collide(part, other) for row, part in spread for other in taken.get(row, ())):
            kept.append(fix)
            for row, part in spread:
                taken.setdefault(row, set()).add(part)
    return kept


def _collide(one: Replacement, other: Replacement) -> bool:
    return one != other and one.start < other.end and other.start < one.end


def with_replacements(text: str, parts: Iterable[Replacement]) -> str:
    starts = [0, *accumulate(map(len, split(text)))]

    def offset(position: Position) -> int:
        return starts[min(position[0], len(starts) - 1)] + position[1]

    pieces, done = [], 0
    for part in sorted(set(parts)):
        pieces += [text[done : offset(part.start)], part.text.replace("\r\n", "\n")]
        done = offset(part.end)
    result = "".join([*pieces, text[done:]])
    return result if result.endswith("\n") or not result else result + "\n"


def rows_after(parts: Iterable[Replacement]) -> dict[Replacement, range]:
    """The lines that each part's text stands on, once all are made."""
    found, shift = {}, 0
    for part in sorted(set(parts)):
        start = part.start[0] + shift
        removes_lines = not part.text and not part.start[1] and not part.end[1]
        found[part] = range(start, start + part.text.rstrip("\n").count("\n") + (not removes_lines))
        shift += part.text.count("\n") - (part.end[0] - part.start[0])
    return found


def replacements_between(old: str, new: str) -> tuple[Replacement, ...]:
    return tuple(Replacement((a, 0), (b, 0), "".join(lines)) for a, b, lines in changes(split(old), split(new)))


def by_line(splices: Sequence[Splice]) -> Iterator[Splice]:
    for start, end, lines in splices:
        if len(lines) == end - start:
            yield from (Splice(row, row + 1, [line]) for row, line in enumerate(lines, start))
        else:
            yield Splice(start, end, lines)
