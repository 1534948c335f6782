"""The task comments of one file, and the target of each."""

import re
from collections import Counter
from dataclasses import dataclass

from bot.core.task import Task, task_id
from bot.core.text import words
from bot.index.remarks import Remark, find_remarks, without_remark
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
    remark: Remark
    aliases: tuple[str, ...]  # the ids that find it, since its own changes when a like comment comes or goes


def task_comments(source: Source) -> list[TaskComment]:
    """An id comes from the file, the symbol and the words. Where two have the same, the code below them counts too."""
    remarks = find_remarks(source)
    symbols = [_symbol_of(source, remark) for remark in remarks]
    plain = [
        task_id(source.path, s.key if s else "", " ".join(r.text.split()))
        for r, s in zip(remarks, symbols, strict=True)
    ]
    counts, taken, found = Counter(plain), Counter[str](), []
    for remark, symbol, identity, anchor in zip(remarks, symbols, plain, _anchors(source, remarks), strict=True):
        taken[identity + anchor] += 1
        anchored = task_id(identity, anchor, str(taken[identity + anchor]))
        aliases = (anchored,) if counts[identity] > 1 else (identity, anchored)
        found.append(TaskComment(aliases[0], symbol, remark, aliases))
    return found


def _anchors(source: Source, remarks: list[Remark]) -> list[str]:
    """For each remark, the line that it stands on or above, and how many like it have come before."""
    starts = {line.row: line.comment.start for remark in remarks for line in remark.lines}
    anchors: list[str] = []
    seen, offset = Counter[str](), 0
    for row, line in enumerate(source.lines if remarks else ()):
        if code := (source.text[offset : starts[row]] if row in starts else line).strip():
            seen[code] += 1
            while len(anchors) < len(remarks) and remarks[len(anchors)].lines[0].row <= row:
                anchors.append(f"{seen[code]} {code}")
        offset += len(line)
    return anchors + [""] * (len(remarks) - len(anchors))


def find_comment(source: Source, wanted: str) -> TaskComment | None:
    return next((comment for comment in task_comments(source) if wanted in comment.aliases), None)


def without_task(path: str, text: str, wanted: str) -> str:
    """`text` without the comment of one task, if it has it."""
    found = find_comment(parse(path, text), wanted)
    return without_remark(text, found.remark) if found else text


def without_echo(old: Source, text: str, task: Task) -> str:
    """An edit of `old` without the task's comment, if a reply has brought it back."""
    had, has = ([r for r in find_remarks(source) if r.text == task.text] for source in (old, parse(old.path, text)))
    if len(has) <= len(had):
        return text
    return without_remark(text, min(has, key=lambda remark: abs(remark.lines[0].row + 1 - task.line)))


def locate(path: str, text: str, wanted: str) -> Target | None:
    """The target of a task, in the text without its comment."""
    if not (found := find_comment(parse(path, text), wanted)):
        return None
    clean, first = parse(path, without_remark(text, found.remark)), found.remark.lines[0]
    row = min(first.row, len(clean.lines))
    if found.symbol and found.symbol.key in clean.symbols:
        return Target.of(clean, clean.symbols[found.symbol.key], row)
    trails_code = bool(text[text.rfind("\n", 0, first.comment.start) + 1 : first.comment.start].strip())
    return target_at(clean, row, on_line=trails_code, adds=bool(_NEW_SYMBOL.match(found.remark.text)))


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
