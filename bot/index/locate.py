"""The task comments of one file, and the target of each."""

import re
from dataclasses import dataclass

from bot.core.task import task_id
from bot.core.text import words
from bot.index.remarks import Remark, find_remarks, without_remarks
from bot.index.target import Target
from bot.languages.registry import parse
from bot.languages.source import Source, Symbol, rows

REGION_LINES = 15  # how far a target reaches on each side of a comment where there are no symbols
_NEW_SYMBOL = re.compile(
    r"(?:add|write|create|define)\s+(?:an?\s+)?(?:new\s+)?(?:`?\w+(?:\([^)]*\))?`?\s+)?(?:function|class|method)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TaskComment:
    id: str
    symbol: Symbol | None
    remarks: list[Remark]  # the same words twice in one symbol are one task


def task_comments(source: Source) -> dict[str, TaskComment]:
    """By their tasks' ids."""
    found: dict[str, TaskComment] = {}
    for remark in find_remarks(source):
        symbol = _symbol_of(source, remark)
        identity = task_id(source.path, symbol.key if symbol else "", " ".join(remark.text.split()))
        found.setdefault(identity, TaskComment(identity, symbol, [])).remarks.append(remark)
    return found


def without_task(path: str, text: str, wanted: str) -> str:
    """`text` without the comment of one task, if it has it."""
    found = task_comments(parse(path, text)).get(wanted)
    return without_remarks(text, found.remarks) if found else text


def locate(path: str, text: str, wanted: str) -> Target | None:
    """The target of a task, in the text without its comment."""
    found = task_comments(parse(path, text)).get(wanted)
    if not found:
        return None
    clean = parse(path, without_remarks(text, found.remarks))
    row = min(found.remarks[0].lines[0].row, len(clean.lines))
    if found.symbol and found.symbol.key in clean.symbols:
        return Target.of(clean, clean.symbols[found.symbol.key], row)
    comment = found.remarks[0].lines[0].comment
    trails_code = bool(text[text.rfind("\n", 0, comment.start) + 1 : comment.start].strip())
    return target_at(clean, row, on_line=trails_code, adds=bool(_NEW_SYMBOL.match(found.remarks[0].text)))


def target_at(source: Source, row: int, *, on_line: bool, adds: bool = False) -> Target:
    """The target for a spot outside any symbol: on line `row`, or just above it."""
    if not source.root:
        start = end = row
        while start > max(0, row - REGION_LINES) and source.lines[start - 1].strip():
            start -= 1
        while end < min(len(source.lines), row + REGION_LINES) and (end == row or source.lines[end].strip()):
            end += 1
        return Target(source, None, start, end, row)
    for statement in source.root.named_children:
        span = rows(statement)
        if row not in span or statement.is_extra or (row == span.start and adds):
            continue
        is_definition = any(s.start in span and s.kind != "variable" for s in source.symbols.values())
        if statement in source.nodes("import") and not on_line:
            return Target(source, None, span.start, span.start, row)
        if not is_definition and not any(rows(node).start in span for node in source.nodes("docstring")):
            return Target(source, None, span.start, span.stop, row)
        if not is_definition:
            return Target(source, None, span.stop, span.stop, row)
    return Target(source, None, row, row, row)


def _symbol_of(source: Source, remark: Remark) -> Symbol | None:
    """The symbol that directly follows a comment, or else the one that holds it."""
    first, last = remark.lines[0], remark.lines[-1]
    holder = source.holder(first.row)
    line_start = source.text.rfind("\n", 0, first.comment.start) + 1
    if first.is_docstring or source.text[line_start : first.comment.start].strip() or not source.language:
        return holder
    row = last.row + source.text.count("\n", last.end, last.comment.stop) + 1
    gap = False
    while row < len(source.lines) and (
        not (line := source.lines[row].strip()) or line.startswith((source.language.line_comment, "/*", "*"))
    ):
        gap = gap or not line
        row += 1
    following = next((s for s in source.children(holder.key if holder else None) if s.start == row), None)
    if not following:
        return holder
    if new := _NEW_SYMBOL.match(remark.text):  # it goes beside what follows, unless it is a method for it
        return following if following.kind == "class" and new[0].lower().endswith("method") else holder
    return following if not gap or following.name in words(remark.text) else holder
