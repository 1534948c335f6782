"""Adds the imports that new code needs, and no others."""

import ast
import re
import textwrap
from itertools import pairwise

from bot.syntax.check import python_tree
from bot.syntax.languages import PYTHON
from bot.syntax.source import Source, rows
from bot.text import Splice, spliced, words

_IMPORT_WORDS = {"import", "from", "as", "const", "let", "var", "require", "use", "using", "static", "type", "self"}


def needed_imports(snippet: Source, used: set[str], home: Source) -> list[str]:
    """The snippet's import statements that bind a name which its code uses and `home` lacks."""
    statements = [textwrap.dedent(snippet.span(rows(n).start, rows(n).stop)) for n in snippet.nodes("import")]
    present = [home.text_of(node) for node in home.nodes("import")]
    if home.language is not PYTHON:
        if home.language and home.language.import_form:
            items = map(snippet.text_of, snippet.nodes("imported"))
            statements = [home.language.import_form.format(item) + "\n" for item in items]
        wanted = used - words("\n".join(present)) - _IMPORT_WORDS
        return [statement for statement in dict.fromkeys(statements) if words(statement) & wanted]
    wanted = used - {name for text in present for name in _bound(text)} - set(home.symbols)
    kept = []
    for node in (node for text in dict.fromkeys(statements) for node in _statements(text)):
        node.names = [alias for alias in node.names if _binding(alias) in wanted]
        if node.names:
            kept.append(ast.unparse(node) + "\n")
    return kept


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


def _statements(text: str) -> list[ast.Import | ast.ImportFrom]:
    tree = python_tree(text)
    return [node for node in (tree.body if tree else []) if isinstance(node, ast.Import | ast.ImportFrom)]


def _binding(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _bound(text: str) -> set[str]:
    return {_binding(alias) for node in _statements(text) for alias in node.names}


def import_splice(source: Source, statements: list[str]) -> Splice:
    """After the imports at the top of a file, or else after its heading."""
    first_symbol = min((symbol.start for symbol in source.symbols.values()), default=len(source.lines))
    leading = [rows(node) for node in source.nodes("import") if rows(node).start <= first_symbol]
    if leading:
        row = leading[-1].stop
        if source.language is PYTHON and all(statement.startswith("import ") for statement in statements):
            ordinary = (span for span in leading if "__future__" not in source.lines[span.start])
            later = (s.start for s in ordinary if not "import " <= source.lines[s.start] <= statements[0])
            row = next(later, row)
        return Splice(row, row, statements)
    row = _end_of_heading(source)
    following = source.lines[row] if row < len(source.lines) else "\n"
    gap = 0 if not following.strip() else 2 if source.language is PYTHON else 1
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
