"""What the model sees of a long function."""

from collections.abc import Iterable

from bot.authors.patches.spots import code_rows
from bot.core.text import indentation
from bot.index.target import Target

MOST_ROWS = 20
MARGIN = 2  # lines of code on each side of a spot


def rows_around(target: Target, spots: Iterable[int]) -> list[int]:
    """The code around as many of the spots as fit, the first ones first."""
    body, shown = code_rows(target), set[int]()
    if len(body) <= MOST_ROWS:
        return body
    for index in map(body.index, spots):
        more = shown.union(body[max(0, index - MARGIN) : index + MARGIN + 1])
        shown = more if len(more) <= MOST_ROWS else shown
    return sorted(shown)


def excerpt(target: Target, shown: list[int]) -> str:
    """The signature and some rows, with an ellipsis for each gap."""
    assert target.symbol
    source, parts, is_gap = target.source, [target.source.header(target.symbol) + "\n"], False
    for row in code_rows(target):
        if row in shown or not is_gap:
            parts.append(source.lines[row] if row in shown else indentation(source.lines[row]) + "...\n")
        is_gap = row not in shown
    return "".join(parts)
