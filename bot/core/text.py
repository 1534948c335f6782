"""Files as LF text, and back to the bytes that they were saved in."""

import codecs
import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from bot.core.errors import Rejected

# As Python, Ruby, Emacs, Vim, XML and CSS declare an encoding, in a file's first two lines.
_DECLARATION = re.compile(rb"(?:.*\n)??[ \t]*(?:(?:#|//|--|;|%|/\*|<\?xml).*?coding[:=]|@charset)[ \t]*[\"']?([-\w.]+)")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Splice(NamedTuple):
    """Lines `start` to `end` (exclusive) give way to `lines`."""

    start: int
    end: int
    lines: Sequence[str]


def decode(data: bytes) -> str:
    """The text of a file, without BOM and with every line ended by LF."""
    encoding = _encoding(data)
    return "".join(_decode_line(line, encoding) for line in _raw_lines(data))


def _encoding(data: bytes) -> str:
    """The one that a file declares, if the declaration itself can be read in it. Else UTF-8."""
    if declared := _DECLARATION.match(data[:1000]):
        with suppress(LookupError, UnicodeError):
            if declared[1].decode(name := declared[1].decode()) == name:
                return name
    return "utf-8"


def encode(text: str, original: bytes) -> bytes:
    """`text` in the form of `original`: untouched lines keep their bytes, new ones take its line ends."""
    raw, encoding = _raw_lines(original), _encoding(original)
    old = [_decode_line(line, encoding) for line in raw]
    ends = [line[len(line.rstrip(b"\r\n")) :] for line in raw]
    newline = max((b"\n", b"\r\n", b"\r"), key=ends.count)
    unterminated = bool(raw) and not ends[-1]
    if unterminated:
        raw[-1] += newline
    is_readable = original.decode(encoding, "replace").count("\ufffd") == original.count("\ufffd".encode())
    for start, end, lines in reversed(changes(old, split(text))):
        if not is_readable and not "".join(lines).isascii():
            raise Rejected(f"the file is not {encoding.upper()}, and the edit has non-ASCII text; convert it first")
        try:
            raw[start:end] = [line.removesuffix("\n").encode(encoding) + newline for line in lines]
        except UnicodeError as error:
            raise Rejected(f"the edit has text that {encoding.upper()}, the file's encoding, cannot hold") from error
    if unterminated and raw:
        raw[-1] = raw[-1].rstrip(b"\r\n") or raw[-1]
    return (codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b"") + b"".join(raw)


def _raw_lines(data: bytes) -> list[bytes]:
    return data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)


def _decode_line(line: bytes, encoding: str) -> str:
    return line.rstrip(b"\r\n").decode(encoding, "replace") + "\n"


def split(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only LF ends a line."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def changes(old: Sequence[str], new: Sequence[str]) -> list[Splice]:
    """The splices, in order, that turn `old` into `new`."""
    # difflib is quadratic at worst, so it sees only what lies between the common ends.
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=len(new) > 2000)
    return [Splice(head + i1, head + i2, new[j1:j2]) for tag, i1, i2, j1, j2 in matcher.get_opcodes() if tag != "equal"]


def spliced(lines: Sequence[str], splices: Sequence[Splice]) -> str:
    """Applies splices that do not overlap. Insertions at one place keep their order."""
    result: list[str] = []
    position = 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        result += [*lines[position:start], *new]
        position = max(position, end)
    return "".join([*result, *lines[position:]])


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def words(text: str) -> set[str]:
    """Everything in `text` that could be a name."""
    return set(re.findall(r"[^\W\d][\w$]*", text))


def printable(text: str) -> str:
    """`text` without the characters that would steer a terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int) -> str:
    """`text` on one printable line of at most `width` characters."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= width else line[: width - 3].rsplit(" ", 1)[0] + "..."


def backticks(text: str, least: int) -> str:
    """More in a row than the text has, so that nothing in it can end a Markdown code span or fence."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def listing(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
