"""Reads a reply for lines of a file without a grammar, where any text would pass for code."""

import re
import textwrap
from collections.abc import Iterator

from bot.core.errors import Unreadable
from bot.core.text import Splice, indentation, spliced, split
from bot.edit.blocks import tool_arguments
from bot.edit.hunks import apply_hunks, read_hunks
from bot.edit.parts import closest
from bot.index.target import Target

_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})([^`\n]*)\n")
_DIFF = re.compile(r"(?m)^(?:@@(?: |$)|<{5,} ?SEARCH)")


def plain_readings(reply: str, prefill: str, target: Target) -> Iterator[str]:
    """The pieces of a reply that may be meant to replace the target, the likeliest first."""
    reply = reply if reply.endswith("\n") else reply + "\n"
    inner = sum(bool(_FENCE.fullmatch(line)) for line in split(target.code))
    if _DIFF.search(reply):
        yield reply if "<<<<<" in reply else re.sub(r"(?s)\n`{3,}[ \t]*\n(?:(?!@@).)*\Z", "\n", reply)
        return
    if prefill and re.match(r"[\w+#-]*\n", reply):  # it goes on from the opening fence
        yield _fenced(split(prefill + reply), inner)
    lines = split(reply)
    if (first := next((row for row, line in enumerate(lines) if _FENCE.fullmatch(line)), None)) is not None:
        yield _fenced(lines[first:], inner)
    if _has_same_ends(reply, target.code):  # without fences, nothing else tells new lines from chatter
        yield reply


def _fenced(lines: list[str], inner: int) -> str:
    """The block that the first line opens. It holds at least `inner` fences of its own, and closes those it opens."""
    outer, count, is_open = lines[0].strip()[:3], 0, bool(inner % 2)
    width = len(re.findall(r"[`~]", lines[0]))
    for row, line in enumerate(lines[1:], 1):
        if fence := _FENCE.fullmatch(line):
            is_last = not any(map(_FENCE.fullmatch, lines[row + 1 :]))
            may_close = fence[1].startswith(outer) and not fence[2].strip() and (not is_open or inner % 2)
            if may_close and (is_last or (count >= inner and len(fence[1]) >= width)):
                return "".join(lines[1:row])
            count, is_open = count + 1, not is_open
    return "".join(lines[1:])


def _has_same_ends(text: str, old: str) -> bool:
    ours, theirs = split(text.strip()), split(old.strip())
    return bool(ours and theirs) and all(closest(ours[end], [theirs[end]]) is not None for end in (0, -1))


def plain_text(reading: str, target: Target) -> str:
    """The file's new text."""
    home = target.source
    if _DIFF.search(reading):
        return apply_hunks(read_hunks(reading, home), target)
    if not home.path.lower().endswith(".json"):
        reading = next(iter(tool_arguments(reading)), reading)
    if not reading.strip():
        raise Unreadable("the reply holds no text for the file")
    if is_whole_file(reading, target):
        return reading
    indent = indentation(target.code.lstrip("\n"))
    if indent and not indentation(reading.lstrip("\n")) and not _keeps_margin(reading, target.code):
        reading = textwrap.indent(reading, indent)
    elif indent and not indentation(reading.lstrip("\n")):
        reading = indent + reading.lstrip("\n")
    filled = [row for row in range(target.start, target.end) if home.lines[row].strip()]
    start, end = (filled[0], filled[-1] + 1) if filled else (target.start, target.start)
    return spliced(home.lines, [Splice(start, end, split(reading.strip("\n") + "\n"))])


def _keeps_margin(reading: str, old: str) -> bool:
    """Whether only the first line has lost its indentation."""
    return any(line in split(old) for line in split(reading.strip("\n") + "\n")[1:] if line.strip())


def is_whole_file(code: str, target: Target) -> bool:
    """The scope rules then judge the rest of it."""
    lines = target.source.lines
    outside = [line for line in lines[: target.start] + lines[target.end :] if line.strip()]
    ends = {*outside[:1], *outside[-1:]}
    return bool(ends) and all(split(code).count(line) > split(target.code).count(line) for line in ends)
