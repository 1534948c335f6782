"""The comments and docstrings of a file, line by line, without their comment signs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.languages.lexers import comment_spans
from bot.languages.source import Source

_DOCSTRING = re.compile(r"[rRuU]?(\"\"\"|'''|\"|')")
# How each kind of block comment opens and closes. One that opens in another way ends with its line.
_BLOCKS = [
    (re.compile(opener), re.compile(rf"(?:{closer})\Z"))
    for opener, closer in {
        r"/\*+!?": r"\*+/",
        "<!--+": "--+>",
        "=begin": "=end",
        r"\{\{-? ?/\*": r"\*/ ?-?\}\}",
        r"\{\{!?-*": r"-*\}\}",
        r"\{#-?": r"-?#\}",
        "<%[#-]-?": "-*%>",
        r"\{- ?\|?": r"-\}",
        r"\(\*+": r"\*+\)",
        r"--\[=*\[": r"(?:--)?\]=*\]",
        r"<#|#[=|\[](?=\s)": r"#>|[=|\]]#",
        r"\.\.": "",
    }.items()
]
_LEADER = re.compile(r"//+[!#]?|#+'?|--+(?: ?[|^])?|;+|%+|[\"'!]|::|(?i:@?rem|dnl)\b")


@dataclass(frozen=True)
class CommentLine:
    row: int
    start: int  # offsets of `text` in the file's text
    text: str
    comment: range  # offsets of the whole comment, signs included
    is_block: bool
    is_docstring: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def comment_lines(source: Source) -> list[CommentLine]:
    lines: list[CommentLine] = []
    row = position = 0
    for start, end, is_docstring in _comments(source):
        row += source.text.count("\n", position, start)
        position = start
        raw = source.text[start:end].rstrip("\n")
        opener, closer = _signs(raw, is_docstring)
        offset = start + opener
        for index, line in enumerate((closer.sub("", raw[opener:]) if closer else raw[opener:]).split("\n")):
            text = line.lstrip().removeprefix("*").lstrip() if index and not is_docstring else line.lstrip()
            lines.append(
                CommentLine(
                    row + index,
                    offset + len(line) - len(text),
                    text.rstrip(),
                    range(start, start + len(raw)),
                    bool(closer),
                    is_docstring,
                )
            )
            offset += len(line) + 1
    return lines


def _signs(comment: str, is_docstring: bool) -> tuple[int, re.Pattern[str] | None]:
    """The length of a comment's opening sign and, if it is a block, its closing one."""
    if is_docstring and (quotes := _DOCSTRING.match(comment)):
        return quotes.end(), re.compile(rf"{quotes[1]}\Z")
    for opener, closer in _BLOCKS:
        if match := opener.match(comment):
            return match.end(), closer
    return leader.end() if (leader := _LEADER.match(comment)) else 0, None


def _comments(source: Source) -> Iterator[tuple[int, int, bool]]:
    if not source.language:
        yield from ((start, end, False) for start, end in comment_spans(source.path, source.text))
        return
    nodes = [(node, kind == "docstring") for kind in ("comment", "docstring") for node in source.nodes(kind)]
    byte = character = 0
    for node, is_docstring in sorted(nodes, key=lambda entry: entry[0].start_byte):
        character += len(source.data[byte : node.start_byte].decode())
        byte = node.start_byte
        yield character, character + len(source.text_of(node)), is_docstring
