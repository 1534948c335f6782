"""What an edit may change. Each check raises `Rejected` with its own reason."""

import re

from bot.core.errors import Rejected, Unchanged
from bot.core.paths import is_test_file
from bot.core.task import GoalKind, Task
from bot.core.text import changes, listing, one_line, words
from bot.edit.imports import orphaned_import_rows
from bot.edit.plausible import check_plausible
from bot.index.remarks import find_remarks
from bot.index.target import Target, is_stub
from bot.languages.comments import comment_lines
from bot.languages.layout import above_comments
from bot.languages.source import Source, Symbol

_ELISION = re.compile(
    r"^(?:\.\.\.|…)|\b(?:rest|remainder) of (?:the |your )?(?:code|function|method|class|file|implementation|logic)"
    r"|\b(?:rest|code|everything else)\b.{0,20}\b(?:unchanged|the same|as before|omitted)\b"
    r"|^(?:existing|previous|original|other) (?:code|methods|logic)\b|\b(?:code|implementation|logic) (?:goes )?here\b"
    r"|^(?:unchanged|same as before)\W*$",
    re.IGNORECASE,
)


def check_scope(target: Target, new: Source, task: Task) -> None:
    old = target.source
    if new.text == old.text:
        raise Unchanged("the reply changes nothing")
    _check_symbols_remain(target, new)
    _check_outside(target, new, task)
    if not old.language:
        check_plausible(target, new, task)
        return
    if old.shape() == new.shape() and task.goal is not GoalKind.DOCUMENT:
        raise Unchanged("the edit changes only comments or layout, and the task asks for behaviour")
    _check_placeholders(target, new, task)
    _check_honest(old, new, task)
    if unknown := new.undefined_names(old):
        raise Rejected(f"the edit uses {listing([f'`{name}`' for name in unknown])}, which exists nowhere")


def changed_functions(target: Target, new: Source) -> tuple[str, ...]:
    """The functions that tests must run for an edit to count as exercised."""
    old, symbol = target.source, target.symbol
    if symbol and symbol.kind == "function":
        return (symbol.key,)
    return tuple(
        key
        for key, now in new.symbols.items()
        if now.kind == "function" and (not symbol or key.startswith(symbol.key + "."))
        if key not in old.symbols or old.code(old.symbols[key]) != new.code(now)
    )


def _check_symbols_remain(target: Target, new: Source) -> None:
    """Refuses an edit that deletes or renames a symbol, other than one that is local to a function."""
    symbol = target.symbol
    own = symbol.key + "." if symbol and symbol.kind == "function" else "\0"
    gone = [key for key in target.source.symbols if key not in new.symbols and not key.startswith(own)]
    if gone:
        raise Rejected(f"the edit deletes or renames {listing([f'`{key}`' for key in gone])}")
    replaces = new.language and new.language.redefinition_replaces
    for key, added in new.symbols.items():
        if replaces and "#" in key and key not in target.source.symbols and not key.startswith(own):
            raise Rejected(f"the edit defines `{added.qualified}` a second time")


def _check_outside(target: Target, new: Source, task: Task) -> None:
    """Outside the target, lines may only be added: imports, and helpers that the target uses."""
    old, symbol = target.source, target.symbol
    start, end = target.start, target.end
    now = new.symbols[symbol.key] if symbol else None
    own, own_now = (range(start, end), range(now.start, now.end)) if now else (range(0), range(0))
    if now and task.scope.docs:  # the comment above a symbol documents it
        own, own_now = range(above_comments(old, start), end), range(above_comments(new, now.start), now.end)
    old_rows = [row for row in range(len(old.lines)) if row not in own]
    new_rows = [row for row in range(len(new.lines)) if row not in own_now]
    allowed = new.import_rows | _helper_rows(old, new, now)
    orphans = orphaned_import_rows(old, old, new)
    needed = words("".join(old.lines[row] for row in old.import_rows - orphans)) - {"import"}
    if needed - words("".join(new.lines[row] for row in new.import_rows)):
        raise Rejected("the edit removes an import")
    comments = {line.row for line in comment_lines(new)} if new.language else set()
    shift = 0
    for first, last, lines in changes([old.lines[r] for r in old_rows], [new.lines[r] for r in new_rows]):
        added = new_rows[first + shift : first + shift + len(lines)]
        shift += len(lines) - (last - first)
        if not now and _within(old, first, last, start, end):
            continue
        for row in old_rows[first:last]:
            if row not in old.import_rows and (old.lines[row].strip() or not (added or orphans)):
                raise Rejected(f"the edit changes {_name(old, row)}, outside {target.label}")
        for row in added:
            is_remark = row in comments and not new.shape(row, row + 1) and not new.holder(row)
            if row not in allowed and new.lines[row].strip() and not is_remark:
                holder = new.holder(row)
                if holder and holder.key not in old.symbols:
                    raise Rejected(f"the edit adds `{holder.qualified}`, which {target.label} does not use")
                raise Rejected(f"the edit changes {_name(new, row)}, outside {target.label}")
    for key, other in old.symbols.items():  # symbols can share a line with the target
        is_nested = symbol and (f"{key}.".startswith(f"{symbol.key}.") or symbol.key.startswith(f"{key}."))
        bodies = [(old, other.body), (new, new.symbols[key].body if key in new.symbols else None)]
        if symbol and not is_nested and len({source.text_of(body) for source, body in bodies if body}) > 1:
            raise Rejected(f"the edit changes `{other.qualified}`, outside {target.label}")


def _within(source: Source, first: int, last: int, start: int, end: int) -> bool:
    """Whether changed lines lie in a region, give or take blank lines."""
    return not (source.span(first, start) + source.span(end, last)).strip()


def _helper_rows(old: Source, new: Source, target: Symbol | None) -> set[int]:
    """The lines of the new symbols that the target uses, itself or through others. A place takes any."""
    added = [s for key, s in new.symbols.items() if key not in old.symbols]
    if target is None:
        return {row for s in added for row in range(s.start, s.end)}
    used = new.names(target.start, target.end)
    added = [s for s in added if s.parent in (None, target.parent)]
    found: set[int] = set()
    while helpers := [s for s in added if s.name in used and s.start not in found]:
        for helper in helpers:
            found.update(range(helper.start, helper.end))
            used |= new.names(helper.start, helper.end)
    return found


def _name(source: Source, row: int) -> str:
    holder = source.holder(row)
    return f"`{holder.qualified}`" if holder else f"the line `{one_line(source.lines[row], 40)}`"


def _check_placeholders(target: Target, new: Source, task: Task) -> None:
    old = target.source
    known = {line.text for line in comment_lines(old)}
    for line in comment_lines(new):
        if line.text not in known and not line.is_docstring and _ELISION.search(line.text):
            raise Rejected(f"the edit leaves a placeholder: `{one_line(line.text, 50)}`")
    texts = {other.text for other in find_remarks(old)}
    if left := [other for other in find_remarks(new) if other.text not in texts]:
        raise Rejected(f"the edit leaves a new TODO: `{one_line(left[0].text, 50)}`")
    ellipses = [sum(line.strip() == "..." for line in source.lines) for source in (old, new)]
    hollow = any(is_stub(new, new.symbols[key]) for key in changed_functions(target, new))
    if (hollow and task.goal is not GoalKind.DOCUMENT) or ellipses[1] > ellipses[0]:
        raise Rejected("the edit leaves a placeholder instead of code")


def _check_honest(old: Source, new: Source, task: Task) -> None:
    """Refuses code that ends the process or talks to the test runner, since it could fake a pass."""
    assert old.language
    rules = [] if task.scope.exit else [(old.language.exits, "ends the process")]
    if not is_test_file(old.path):
        rules.append((old.language.test_machinery, "touches the test runner"))
    for pattern, offence in rules:
        found = [match[0] for match in re.finditer(pattern, new.text)] if pattern else []
        if added := [use for use in found if new.text.count(use) > old.text.count(use)]:
            raise Rejected(f"the edit {offence} (`{added[0]}`), which the task does not ask for")
