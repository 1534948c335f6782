"""Reads diffs and search/replace blocks, and places them by content: their line numbers are seldom right."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import PurePosixPath

from bot.core.errors import Rejected, Unreadable
from bot.core.text import Splice, indentation, one_line, spliced, split
from bot.index.markers import ADDRESSED_GREP
from bot.index.target import Target
from bot.languages.source import Source

Hunk = list[tuple[str, str]]  # a sign (" ", "-" or "+") and a line
_FILE_HEADER = re.compile(r"^--- +(\S.*)\n\+\+\+ +(\S.*)\n", re.MULTILINE)
_PREAMBLE = re.compile(r"diff --git |index [0-9a-f]+\.\.|\\ No newline|\*\*\* (?:Begin|End|Update) ")
_SEARCH_REPLACE = re.compile(r"^(<{5,}) ?SEARCH.*\n((?:.*\n)*?)>{5,} ?REPLACE", re.MULTILINE)
_TASK_COMMENT = re.compile(rf"\s*(?:#|//|/\*).*(?<!\w)(?:todo|fixme|{ADDRESSED_GREP})", re.IGNORECASE)


def read_hunks(block: str, source: Source) -> list[Hunk]:
    """The hunks of a block, or none if it is no diff."""
    if found := _SEARCH_REPLACE.findall(block):
        return [_replacement(split(body), len(marker), source) for marker, body in found]
    signs = [line[0] for line in split(block) if line.strip()]
    only_signed = set(signs) <= set(" +-") and "+" in signs
    if not (only_signed or _FILE_HEADER.search(block) or re.search(r"(?m)^@@(?: |$)", block)):
        return []
    for header in _FILE_HEADER.finditer(block):
        _check_names(header[1], header[2], source.path)
    start = re.search(r"(?m)^(?:--- |@@)", block)
    hunks: list[Hunk] = [[]]
    for line in split(_FILE_HEADER.sub("@@\n", block[start.start() if start and not only_signed else 0 :])):
        if line.startswith("@@"):
            hunks.append([])
        elif not _PREAMBLE.match(line):
            hunks[-1].append((line[0], line[1:]) if line[0] in " +-" else (" ", line))
    changing = [hunk for hunk in hunks if any(sign != " " for sign, _ in hunk)]
    if not changing:
        raise Unreadable("the diff changes no line")
    return changing


def _replacement(lines: list[str], width: int, source: Source) -> Hunk:
    """A row of equals signs may also underline a heading. Then the file has it under the same line."""
    rows = [row for row, line in enumerate(lines) if re.fullmatch(r"={5,}\s*", line)]
    dividers = [row for row in rows if not row or lines[row - 1] + lines[row] not in source.text]
    if not (dividers := [row for row in dividers if len(lines[row].strip()) == width] or dividers or rows):
        raise Unreadable("the search and replace block has no divider")
    return [("-" if row < dividers[0] else "+", line) for row, line in enumerate(lines) if row != dividers[0]]


def _check_names(old: str, new: str, path: str) -> None:
    for name in (old, new):
        name = re.sub(r"^[ab]/", "", name.split("\t")[0].strip().strip('"'))
        if name == "/dev/null" and new.startswith(name):
            raise Rejected("the diff deletes a file")
        parts = PurePosixPath(name).parts
        if name != "/dev/null" and "\\" not in name and parts != PurePosixPath(path).parts[-len(parts) :]:
            raise Unreadable(f"the diff is for {one_line(name, 60)}, not for {path}")


def apply_hunks(hunks: list[Hunk], target: Target) -> str:
    lines = target.source.lines
    splices = sorted(splice for hunk in hunks for splice in _place(_without_comment(hunk, lines), target))
    if any(earlier.end > later.start for earlier, later in pairwise(splices)):
        raise Unreadable("two hunks change the same lines")
    return spliced(lines, splices)


def _without_comment(hunk: Hunk, lines: list[str]) -> Hunk:
    """A hunk without the lines that quote the task's comment, which is gone from the file already."""
    return [(sign, line) for sign, line in hunk if sign == "+" or line in lines or not _TASK_COMMENT.match(line)]


def _place(hunk: Hunk, target: Target) -> list[Splice]:
    if all(sign == " " for sign, _ in hunk):
        return []
    for trimmed in _with_less_context(hunk):
        for normal in (str.rstrip, str.strip):
            places = _matches(trimmed, target.source.lines, normal)
            inside = [rows for rows in places if rows[0] <= target.end and rows[-1] >= target.start - 1]
            if len(inside or places) > 1:
                raise Unreadable(f"a hunk could go in {len(inside or places)} places")
            if places:
                return _splices(trimmed, (inside or places)[0], target.source.lines)
    missing = next((line for sign, line in hunk if sign != "+" and line.strip()), "")
    raise Unreadable(f"the diff does not apply: no lines match its hunk at `{one_line(missing, 60)}`")


def _with_less_context(hunk: Hunk) -> Iterator[Hunk]:
    changed = [index for index, (sign, _) in enumerate(hunk) if sign != " "]
    for before, after in ((len(hunk), len(hunk)), (2, 2), (1, 1), (1, 0), (0, 1), (0, 0)):
        yield hunk[max(0, changed[0] - before) : changed[-1] + 1 + after]


def _matches(hunk: Hunk, lines: list[str], normal: Callable[[str], str]) -> list[list[int]]:
    """For each place where the hunk's old lines stand, their rows. Blank lines count for nothing."""
    wanted = [normal(line) for sign, line in hunk if sign != "+" and line.strip()]
    rows = [row for row, line in enumerate(lines) if line.strip()]
    present = [normal(lines[row]) for row in rows]
    starts = (index for index, line in enumerate(present) if wanted and line == wanted[0])
    return [rows[at : at + len(wanted)] for at in starts if present[at : at + len(wanted)] == wanted]


def _splices(hunk: Hunk, rows: list[int], lines: list[str]) -> list[Splice]:
    old = [(sign, line) for sign, line in hunk if sign != "+" and line.strip()]
    # The indentation that the model gave a line it quotes shows what it means by that of its own lines.
    model = next((index for index, (sign, _) in enumerate(old) if sign == "-"), None)
    written, real = ("", "") if model is None else (indentation(old[model][1]), indentation(lines[rows[model]]))
    # Where the file has tabs, the model's least indentation stands for one.
    depths = (indentation(line).removeprefix(written) for sign, line in hunk if sign == "+" and line.strip())
    unit = min(filter(None, depths), key=len, default="") if real.startswith("\t") else ""
    remaining = iter(rows)
    position = rows[0]
    new: list[str] = []
    for sign, line in hunk:
        if sign == "+":
            is_placed = line.strip() and line.startswith(written)
            new.append(real + _tabbed(line.removeprefix(written), unit) if is_placed else line)
        elif line.strip():
            row = next(remaining)
            new += lines[position : row + (sign == " ")]
            position = row + 1
        elif position < len(lines) and not lines[position].strip():
            new += lines[position : position + (sign == " ")]
            position += 1
    start = rows[0]
    while new and start < position and new[0] == lines[start]:  # context may be shared with the next hunk
        start, new = start + 1, new[1:]
    while new and start < position and new[-1] == lines[position - 1]:
        position, new = position - 1, new[:-1]
    return [Splice(start, position, new)]


def _tabbed(line: str, unit: str) -> str:
    return indentation(line).replace(unit, "\t") + line.lstrip(" \t") if unit else line
