"""Puts back the user's comments, docstrings and decorators, which small models drop or reword in passing."""

import re
from collections import Counter

from bot.core.task import GoalKind, Task
from bot.core.text import Splice, indentation, spliced, split, words
from bot.edit.parts import lost_actions, successors
from bot.index.locate import without_echo
from bot.index.remarks import find_remarks
from bot.index.target import Target, is_stub
from bot.languages.comments import comment_lines
from bot.languages.registry import parse
from bot.languages.source import Source, Symbol, rows

_FILLER = re.compile(r"\s*(?:#|//) *(?:(?:write|put|add) )?your (?:code|solution|implementation)\b.*\n", re.I)


def preserve(text: str, target: Target, task: Task) -> str:
    old = target.source
    if not old.language:
        return without_echo(old, text, task)
    text = "".join(line for line in split(text) if not _FILLER.fullmatch(line) or line in old.lines)
    text = without_echo(old, text, task)
    text = _restore_docstrings(parse(old.path, text), target, task)
    text = _restore_decorators(parse(old.path, text), target, task)
    if not task.scope.docs and not (target.symbol and is_stub(old, target.symbol)):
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
        if task.goal is GoalKind.DOCUMENT and has and symbol == target.symbol:
            return spliced(old.lines, [Splice(had.start, had.stop, new.lines[has.start : has.stop])])
        same_signature = old.header(symbol) == new.header(now)
        if had and (not has or (same_signature and not task.scope.docs)):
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


def _restore_decorators(new: Source, target: Target, task: Task) -> str:
    """A decorator goes only if the task names it."""
    old, splices = target.source, []
    for symbol in old.symbols.values():
        now = new.symbols.get(symbol.key)
        if now and target.start <= symbol.start < target.end:
            had, has = old.span(symbol.start, symbol.line), new.span(now.start, now.line)
            lost = set(re.findall(r"(?m)^\s*[@#[]+(?:\w+\.)*(\w+)", had)) - words(has) - set(task.clues.words)
            if lost and indentation(old.lines[symbol.line]) == indentation(new.lines[now.line]):
                splices.append(Splice(now.start, now.line, [had]))
    return spliced(new.lines, splices)


def _restore_comments(new: Source, target: Target) -> str:
    """A comment stays with the line of code that it describes, or with what takes that line's place."""
    old, kept = target.source, Counter(line.text for line in comment_lines(new))
    lost = []
    for comment in sorted(comment_lines(old), key=lambda line: target.start <= line.row < target.end):
        kept[comment.text] -= 1
        if kept[comment.text] < 0 and target.start <= comment.row < target.end and not comment.is_block:
            lost.append(comment)
    rows_now, tasks = successors(old.lines, new.lines), {line.row for r in find_remarks(old) for line in r.lines}
    lines, above, dropped = list(new.lines), [], lost_actions(old, new)
    for comment in (comment for comment in lost if comment.row not in tasks):
        written, line = old.text[comment.comment.start : comment.comment.stop], old.lines[comment.row]
        described = next((row for row in range(comment.row, target.end) if old.shape(row, row + 1)), None)
        row = None if described is None else rows_now.get(described)
        if row is None or {row, row + 1} & new.string_rows or lines[row].endswith("\\\n"):
            continue
        if described != comment.row:
            above.append(Splice(row, row, [f"{indentation(lines[row])}{written}\n"]))
        elif described not in dropped:  # that line is put back with its comment, or else the edit is held
            lines[row] = lines[row].rstrip() + line[len(line[: line.rindex(written)].rstrip()) :]
    return spliced(lines, above)


def _restore_tasks(new: Source, target: Target) -> str:
    """Another task's comment is never lost. Where its line is gone, it opens the body."""
    old, symbol = target.source, target.symbol
    if not symbol or symbol.key not in new.symbols or not old.language:
        return new.text
    missing = Counter(r.text for r in find_remarks(old)) - Counter(r.text for r in find_remarks(new))
    inside = [remark for remark in find_remarks(old) if target.start <= remark.lines[0].row < target.end]
    dropped = [r for index, r in enumerate(inside) if sum(o.text == r.text for o in inside[:index]) < missing[r.text]]
    now = new.symbols[symbol.key]
    row = now.line + new.header(now, docstring=True).count("\n") + 1
    indent = indentation(next((line for line in new.lines[row:] if line.strip()), ""))
    lost = [f"{indent}{old.language.line_comment} {line.text}\n" for remark in dropped for line in remark.lines]
    if lost and new.span(row, row + 1).lstrip().startswith(old.language.line_comment):
        lost.append("\n")  # or the comment below would read as part of the task
    return spliced(new.lines, [Splice(row, row, lost)])
