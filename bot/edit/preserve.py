"""Puts back the user's comments and docstrings, which small models drop or reword in passing."""

import re

from bot.syntax.comments import comment_lines
from bot.syntax.source import Source, Symbol, parse, rows
from bot.tasks.locate import tasks_in, without_task
from bot.tasks.remarks import find_remarks
from bot.tasks.task import Target, Task
from bot.text import Splice, changes, indentation, spliced, split

_FILLER = re.compile(r"\s*(?:#|//) *(?:(?:write|put|add) )?your (?:code|solution|implementation)\b.*\n", re.I)


def preserve(text: str, target: Target, task: Task) -> str:
    old = target.source
    if not old.language:
        return without_task(old.path, text, task.id)
    text = "".join(line for line in split(text) if not _FILLER.fullmatch(line) or line in old.lines)
    text = without_task(old.path, text, task.id)
    text = _restore_docstrings(parse(old.path, text), target, task)
    if not task.mentions_docs:
        text = _restore_comments(parse(old.path, text), target)
    return _restore_tasks(parse(old.path, text), target)


def _restore_docstrings(new: Source, target: Target, task: Task) -> str:
    """A task about documentation changes the docstring only. Any other task does not lose it."""
    old, splices = target.source, []
    for symbol in old.symbols.values():
        now = new.symbols.get(symbol.key)
        if not now or not target.start <= symbol.start < target.end:
            continue
        had, has = _docstring_rows(old, symbol), _docstring_rows(new, now)
        if had is None or has is None:
            continue
        if task.asks_only_for_docs and has and symbol == target.symbol:
            return spliced(old.lines, [Splice(had.start, had.stop, new.lines[has.start : has.stop])])
        same_signature = old.header(symbol) == new.header(now)
        if had and (not has or (same_signature and not task.mentions_docs)):
            indents = {indentation(source.lines[span.start]) for source, span in ((old, had), (new, has))}
            if len(indents) == 1 or not new.lines[has.start].strip():
                splices.append(Splice(has.start, has.stop, old.lines[had.start : had.stop]))
    return spliced(new.lines, splices)


def _docstring_rows(source: Source, symbol: Symbol) -> range | None:
    """Where a symbol's docstring stands or would stand. None if its body has no line of its own."""
    if not symbol.body or not source.language or source.language.braces:
        return None
    below_header = symbol.line + source.header(symbol).count("\n") + 1
    node = source.docstring(symbol)
    found = rows(node) if node else range(below_header, below_header)
    return found if below_header <= found.start < symbol.end else None


def _restore_comments(new: Source, target: Target) -> str:
    """A comment stays as long as the line of code that it describes stays."""
    old = target.source
    trailing: dict[str, str] = {}
    whole = set()
    for line in comment_lines(old):
        if target.start <= line.row < target.end and not line.is_block:
            code = old.text[old.text.rfind("\n", 0, line.comment.start) + 1 : line.comment.start].rstrip()
            if code:
                trailing[code + "\n"] = old.lines[line.row]
            else:
                whole.add(line.row)
    splices = [
        Splice(start, end, [trailing[line] if trailing.get(line) in old.lines[start:end] else line for line in lines])
        for start, end, lines in changes(old.lines, new.lines)
    ]
    current = split(spliced(old.lines, splices))
    splices = []
    for start, end, lines in changes(old.lines, current):
        first = end
        while first > start and first - 1 in whole:
            first -= 1
        lost = [line for line in old.lines[first:end] if current.count(line) < old.lines.count(line)]
        describes_next = end < target.end and old.lines[end].strip()
        splices.append(Splice(start, end, [*lines, *(lost if describes_next else [])]))
    return spliced(old.lines, splices)


def _restore_tasks(new: Source, target: Target) -> str:
    """Another task's comment is never lost. Where its line is gone, it opens the body."""
    old, symbol = target.source, target.symbol
    if not symbol or symbol.key not in new.symbols or not old.language:
        return new.text
    remaining = {task.text for task in tasks_in(new.path, new.text)}
    now = new.symbols[symbol.key]
    row = now.line + new.header(now, docstring=True).count("\n") + 1
    indent = indentation(next((line for line in new.lines[row:] if line.strip()), ""))
    lost = [
        f"{indent}{old.language.line_comment} {line.text}\n"
        for remark in find_remarks(old)
        if remark.text not in remaining and target.start <= remark.lines[0].row < target.end
        for line in remark.lines
    ]
    if lost and new.span(row, row + 1).lstrip().startswith(old.language.line_comment):
        lost.append("\n")  # or the comment below would read as part of the task
    return spliced(new.lines, [Splice(row, row, lost)])
