"""How a file is indented, and where its comments and imports stand."""

import re
from collections.abc import Iterator

from bot.core.text import indentation
from bot.languages.source import Source


def indent_unit(source: Source) -> str:
    """One level of indentation in a file, or "" if it has none."""
    return next(indent_steps(source), "")


def indent_steps(source: Source) -> Iterator[str]:
    outer = ""
    for row, line in enumerate(source.lines):
        if line.strip() and row not in source.string_rows:
            inner = indentation(line)
            opens = row and re.search(r"[:{]\s*$|^\s*(?:def|class|module) [^,]*[\w)]$", source.lines[row - 1])
            if opens and len(inner) > len(outer):
                yield "\t" if inner.endswith("\t") else inner[len(outer) :]
            outer = inner


def above_comments(source: Source, row: int) -> int:
    """The first of the comment lines that lead up to a line."""
    assert source.language
    while row and source.lines[row - 1].lstrip().startswith((source.language.line_comment, "/*", "*")):
        if source.lines[row - 1].startswith("#!"):
            break
        row -= 1
    return row
