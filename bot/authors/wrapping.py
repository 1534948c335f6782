"""Fixes of layout that need no model: a formatter's version of some lines, or a long comment in two."""

import re
import textwrap
from itertools import takewhile

from bot.core.text import changes, split
from bot.edit.fixes import by_line
from bot.index.markers import DIRECTIVE
from bot.languages.checker import Finding, Replacement
from bot.languages.comments import comment_lines
from bot.languages.source import Source, rows

_LIMIT = re.compile(r"(?i)(?:too long|length).*?(?:> ?|allowed is |/)(\d{2,3})")


def is_too_long(finding: Finding) -> bool:
    return bool(_LIMIT.search(finding.message))


def rewrapped(source: Source, finding: Finding, formatted: str) -> tuple[Replacement, ...]:
    """For a line that is too long. `formatted` is the whole file as a formatter leaves it, if there is one."""
    row, limit = finding.line - 1, _LIMIT.search(finding.message)
    line = source.lines[row].rstrip()
    prose = next((c for c in comment_lines(source) if c.row == row and line.endswith(c.text)), None)
    if limit and prose and not source.shape(row, row + 1):
        prefix = line.removesuffix(prose.text)
        is_example = any(">>>" in above for above in takewhile(str.strip, source.lines[row::-1]))
        if (
            is_example
            or DIRECTIVE.search(line)
            or re.search(r"[\w\"']|/\*", prefix)
            or re.search(r"\S  +\S", prose.text)
        ):
            return ()  # a directive, the opening line of a block, an example or a table
        lines = textwrap.wrap(
            prose.text, max(20, int(limit[1]) - len(prefix)), break_long_words=False, break_on_hyphens=False
        )
        text = "\n".join(prefix + part for part in lines)
        return (Replacement((row, 0), (row + 1, 0), text + "\n"),)
    statement = source.statement_at(row)
    near = [s for s in by_line(changes(source.lines, split(formatted or source.text))) if s.start <= row < s.end]
    if not statement or not near or near[0].start < rows(statement).start - 1:
        return ()
    return (Replacement((near[0].start, 0), (near[0].end, 0), "".join(near[0].lines)),)
