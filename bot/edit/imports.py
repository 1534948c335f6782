"""Adds the imports that new code needs, and no others."""

import re
from itertools import pairwise

from bot.core.text import Splice, spliced
from bot.languages.source import Source, rows


def without_orphaned_imports(old: Source, new: Source) -> str:
    """`new` without the imports that only `old` had a use for, where the compiler would refuse them."""
    orphans = orphaned_import_rows(new, old, new)
    for statement in map(rows, new.nodes("import")) if orphans else ():
        if len(statement) > 2 and all(row in orphans or not new.lines[row].strip() for row in statement[1:-1]):
            orphans.update(statement)
        if statement.start in orphans and new.span(statement.start - 1, statement.start) == "\n":
            orphans.update([statement.stop] if new.span(statement.stop, statement.stop + 1) == "\n" else [])
    return spliced(new.lines, [Splice(row, row + 1, []) for row in orphans])


def orphaned_import_rows(source: Source, old: Source, new: Source) -> set[int]:
    """The lines of `source` that import a package which `old` uses and `new` does not."""
    if not source.language or not source.language.unused_imports_fail:
        return set()
    unused = _qualifiers(old) - _qualifiers(new)
    named = (
        (item, re.match(r'\w+|"(?:.*/)?(\w+)', re.sub(r'/v\d+"', '"', source.text_of(item))))
        for item in source.nodes("imported")
    )
    return {item.start_point.row for item, name in named if name and (name[1] or name[0]) in unused}


def _qualifiers(source: Source) -> set[str]:
    return {token for (_, token), (_, following) in pairwise(source.shape()) if following == "."}


def import_splice(source: Source, statements: list[str]) -> Splice:
    """After the imports at the top of a file, or else after its heading."""
    assert source.language
    first_symbol = min((symbol.start for symbol in source.symbols.values()), default=len(source.lines))
    leading = [rows(node) for node in source.nodes("import") if rows(node).start <= first_symbol]
    if leading:
        row = source.language.import_row(source, leading, statements)
        return Splice(row, row, statements)
    row = _end_of_heading(source)
    following = source.lines[row] if row < len(source.lines) else "\n"
    gap = 0 if not following.strip() else 1 if source.language.braces else 2
    return Splice(row, row, ["\n"] * (row > 0) + statements + ["\n"] * gap)


def _end_of_heading(source: Source) -> int:
    """Past a shebang, a licence, a module docstring or a package clause, but not a symbol's own comment."""
    assert source.root and source.language
    row = 0
    comments, docstrings = source.nodes("comment"), source.nodes("docstring")
    for node in source.root.named_children:
        text, stop = source.text_of(node), rows(node).stop
        if (
            node.type in source.language.heading
            or any(node.start_byte == doc.start_byte for doc in docstrings)
            or text.rstrip(";").strip("\"'") in ("use strict", "use client", "use server")
            or text.startswith("//!")
        ):
            row = stop
        elif node not in comments:
            break
        elif text.startswith("#!") or "coding" in text or not source.span(stop, stop + 1).strip():
            row = stop
    return row


def with_obvious_imports(old: Source, new: Source) -> str:
    """`new` with the imports that it forgot, where only one module can be meant."""
    forms = new.language.forgotten_imports(old, new) if new.language else {}
    statements = [
        form.format(name) + "\n"
        for name, form in forms.items()
        if not form.startswith(("import {", 'import "')) or _is_used_as_module(name, new)
    ]
    statements.sort(key=lambda statement: statement.startswith("from"))
    return spliced(new.lines, [import_splice(new, statements)]) if statements else new.text


def _is_used_as_module(name: str, source: Source) -> bool:
    return bool(re.search(rf"(?<![\w.]){name}\.\w", source.text)) and f"{name} :=" not in source.text
