"""The comments and docstrings of a file, line by line, without their comment signs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.languages.source import Source

_BLOCK = re.compile(r"/\*+!?|<!--|=begin|[rRuU]?(?:\"\"\"|'''|\"|')")
_CLOSER = re.compile(r"(?:\*+/|-->|=end|\"\"\"|'''|\"|')\Z")
_LEADER = re.compile(r"//[/!]?|#+|--+|;+|%+")
_MARKUP = (".md", ".markdown", ".mdx")
_FENCED = r"^[ \t]*(?P<fence>`{3,}|~{3,})[\s\S]*?(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`"
_QUOTED = r"\"(?:[^\"\\\n]|\\.)*\"|(?<!\w)'[^'\n]*'"
_MARKUP_COMMENT = re.compile(rf"{_FENCED}|(?P<comment><!--[\s\S]*?(?:-->|\Z))", re.MULTILINE)
_ANY_COMMENT = re.compile(
    rf"{_QUOTED}|(?P<comment><!--[\s\S]*?(?:-->|\Z)|(?<!\S)/\*\s[\s\S]*?(?:\*/|\Z)"
    r"|(?<!\S)(?:#|//|--\s|;|%\s).*)"
)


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
        block = _BLOCK.match(raw)
        opener = block or _LEADER.match(raw)
        inner = raw[opener.end() if opener else 0 :]
        offset = start + len(raw) - len(inner)
        for index, line in enumerate((_CLOSER.sub("", inner) if block else inner).split("\n")):
            text = line.lstrip().removeprefix("*").lstrip() if index and not is_docstring else line.lstrip()
            lines.append(
                CommentLine(
                    row + index,
                    offset + len(line) - len(text),
                    text.rstrip(),
                    range(start, start + len(raw)),
                    bool(block),
                    is_docstring,
                )
            )
            offset += len(line) + 1
    return lines


def _comments(source: Source) -> Iterator[tuple[int, int, bool]]:
    if not source.language:
        pattern = _MARKUP_COMMENT if PurePosixPath(source.path).suffix.lower() in _MARKUP else _ANY_COMMENT
        yield from ((*m.span(), False) for m in pattern.finditer(source.text) if m["comment"])
        return
    nodes = [(node, kind == "docstring") for kind in ("comment", "docstring") for node in source.nodes(kind)]
    byte = character = 0
    for node, is_docstring in sorted(nodes, key=lambda entry: entry[0].start_byte):
        character += len(source.data[byte : node.start_byte].decode())
        byte = node.start_byte
        yield character, character + len(source.text_of(node)), is_docstring
