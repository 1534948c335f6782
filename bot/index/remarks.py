"""Picks the task comments out of a file's comments, and takes them out of its text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.core.text import indentation
from bot.index.markers import AIDER, CLOSING, DIRECTIVE, LATER, OPENING
from bot.index.prose import is_ordinary_word
from bot.languages.comments import CommentLine, comment_lines
from bot.languages.source import Source

_DOC_SECTION = re.compile(r">>>|[:@]\w|\w+:$")
_TRAILING_DIRECTIVE = re.compile(rf"\s+(?:#|//)\s*{DIRECTIVE.pattern}.*")


@dataclass(frozen=True)
class Remark:
    """One task comment. `lines` hold its own words only, so other text in the same comment stays."""

    text: str
    lines: tuple[CommentLine, ...]
    addressed: bool
    question: bool


def find_remarks(source: Source) -> list[Remark]:
    lines = comment_lines(source)
    remarks = []
    index = taken = 0
    while index < len(lines):
        first, opening = _opening(source, lines, index)
        aider = AIDER.search(lines[index].text)
        closes = (aider and aider["last"]) or CLOSING.search(lines[index].text)
        if not opening and not aider and not closes:
            index += 1
            continue
        group = [first]
        if closes and not opening:
            begin = index
            while begin > taken and _leads_into(source, lines, begin):
                begin -= 1
            group = lines[begin : index + 1]
        else:
            while index + 1 < len(lines) and _continues(source, first, lines, index + 1):
                index += 1
                group.append(lines[index])
        index = taken = index + 1
        group = [replace(line, text=_TRAILING_DIRECTIVE.sub("", line.text)) for line in group]
        text = "\n".join(line.text for line in group)[opening.end() if opening else 0 :].strip()
        aider = AIDER.search(text)
        named = opening and (opening["bot"] or (opening["owner"] or "").lstrip("@").lower() == "bot")
        question = bool(aider and (aider["first"] or aider["last"]) in "?？")
        remarks.append(Remark(AIDER.sub("", text), tuple(group), bool(named or aider), question))
    return remarks


def _opening(source: Source, lines: Sequence[CommentLine], index: int) -> tuple[CommentLine, re.Match[str] | None]:
    """The part of a line from its marker on, and the marker."""
    line = lines[index]
    starts = [(0, 0), *(match.span() for match in LATER.finditer(line.text))]
    for cut, marker in starts:
        match = OPENING.match(line.text[cut:], marker - cut)
        if match and match[0] and not is_ordinary_word(source, lines, index, match):
            return replace(line, start=line.start + cut, text=line.text[cut:]), match
    return line, None


def _continues(source: Source, first: CommentLine, lines: Sequence[CommentLine], index: int) -> bool:
    last, line = lines[index - 1], lines[index]
    if line.row != last.row + 1 or not line.text or DIRECTIVE.match(line.text) or _opening(source, lines, index)[1]:
        return False
    if (ending := AIDER.search(last.text)) and ending["last"]:
        return False
    if not line.is_block:
        before = _line_before(source.text, line.comment.start)
        aligned = len(before) == len(_line_before(source.text, first.comment.start))
        signs = {source.text[one.comment.start : one.start].strip() for one in (first, line)}
        return not first.is_block and not before.strip() and aligned and len(signs) == 1
    if line.comment != first.comment or _DOC_SECTION.match(line.text):
        return False
    if not line.is_docstring and not source.text.startswith("/**", line.comment.start):
        return True
    # Documentation goes on after a task in it, so only a visibly continued line counts.
    deeper = len(_line_before(source.text, line.start)) > len(_line_before(source.text, first.start))
    return deeper or not (line.text[0].isupper() or last.text.endswith("."))


def _leads_into(source: Source, lines: Sequence[CommentLine], index: int) -> bool:
    earlier = lines[index - 1]
    is_prose = bool(earlier.text) and not DIRECTIVE.match(earlier.text) and not earlier.text.startswith("!")
    return is_prose and _continues(source, earlier, lines, index)


def _line_before(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def without_remark(text: str, remark: Remark) -> str:
    """`text` without the remark, and without the comment signs and lines that only it needed."""
    first, last = remark.lines[0], remark.lines[-1]
    for piece in [(first, last)] if first.is_block else [(line, line) for line in reversed(remark.lines)]:
        text = _cut(text, *piece)
    return text


def _cut(text: str, first: CommentLine, last: CommentLine) -> str:
    comment = first.comment
    before, after = text[comment.start : first.start], text[last.end : comment.stop]
    if not re.search(r"\w", re.sub(r"^(?:[rRuU](?=[\"'])|=begin|(?i:@?rem|dnl)\b)|=end$", "", before + after)):
        start, end = comment.start, comment.stop
        if _line_before(text, start).strip() == "{" and text.startswith("}\n", end):  # a JSX comment
            start, end = start - 1, end + 1
        return _close_gap(text, start, end)
    if not first.is_block and not re.search(r"\w", before):
        return text[: comment.start] + text[last.end :].lstrip(" \t")
    line_before = _line_before(text, first.start)
    rest = text[last.end :]
    if first.is_block and "\n" in before and not line_before.strip(" \t*"):
        head = text[: first.start - len(line_before)]
        tail, _, following = rest.partition("\n")
        if tail.strip():
            return head + indentation(line_before) + rest.lstrip(" \t")
        # A blank line that only set the task apart goes with it.
        if re.match(r"[ \t]*(?:\*?[ \t]*\n|\"\"\"|'''|\*/)", following):
            head = re.sub(r"\n[ \t*]*\n\Z", "\n", head)
        return head + following
    if re.search(r"\w", line_before[-len(before) :]):
        return text[: first.start].rstrip(" \t") + rest
    return text[: first.start] + (rest.lstrip() if first.is_docstring else rest)


def _close_gap(text: str, start: int, end: int) -> str:
    line_before = _line_before(text, start)
    line_after, _, following = text[end:].partition("\n")
    if line_after.strip():
        keeps_space = line_before.strip() and not line_before.endswith((" ", "\t", "(", "["))
        return text[:start] + (text[end:] if keeps_space else text[end:].lstrip(" \t"))
    if line_before.strip():
        return text[:start].rstrip(" \t") + "\n" + following
    return text[: start - len(line_before)] + following
