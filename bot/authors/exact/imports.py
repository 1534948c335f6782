"""Reads and removes single names in the imports of Python, JavaScript and TypeScript."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass

from tree_sitter import Node

from bot.authors.rename.resolver import above, role, text
from bot.core.text import Splice, spliced, words
from bot.edit.imports import import_splice
from bot.languages.python.imports import absolute_module
from bot.languages.source import Source, rows

_ITEMS = """import_statement.name import_from_statement.name named_imports import_clause variable_declarator.name
    object_pattern""".split()  # noqa: SIM905
_NAMES = re.compile(r"(from \S+ import |import \{ )([\w$, ]*[\w$])((?: \} from \S+)?\n)")
SHORT_LINE = 79
_GROUPS = ("named_imports", "object_pattern", "comment")


@dataclass(frozen=True)
class Imported:
    node: Node  # such as `a as b`
    statement: Node

    @property
    def name(self) -> str:
        """What it binds."""
        written = text(self.node)
        return str(re.findall(r"[\w$]+", written)[0 if self.node.type == "dotted_name" else -1])

    @property
    def original(self) -> str:
        return str(re.findall(r"[\w$]+", re.sub(r"^type ", "", text(self.node)))[0])

    @property
    def module(self) -> Node | None:
        return self.statement.child_by_field_name("module_name") or self.statement.child_by_field_name("source")


def imported(source: Source) -> list[Imported]:
    found = []
    for statement in source.nodes("import"):
        stack = [statement] if statement.type != "future_import_statement" else []
        while stack:
            node = stack.pop()
            if role(node) in _ITEMS and node.type not in _GROUPS:
                found.append(Imported(node, statement))
            else:
                stack += reversed(node.named_children)
    return found


def used_names(source: Source) -> set[str]:
    """Strings count, since `__all__` and quoted annotations use names too. JSX may use React unseen."""
    code = " ".join(
        source.text_of(node) for _, node in source.leaves() if node.start_point.row not in source.import_rows
    )
    return words(code) | ({"React"} if "/>" in source.text or "</" in source.text else set())


def unused_imports(source: Source) -> list[str]:
    """`a as a` and `noqa` mark an import as meant, and all those of `__init__.py` are exports."""
    used, meant = used_names(source), re.compile(r"\b(\w+) as \1\b|noqa|eslint-disable|pylint")
    if source.path.endswith("__init__.py"):
        return []
    lines = ((item, source.span(rows(item.statement).start, rows(item.statement).stop)) for item in imported(source))
    return [item.name for item, line in lines if item.name not in used and not meant.search(line)]


def without_imports(source: Source, names: Collection[str]) -> Source:
    while item := next((item for item in imported(source) if item.name in names), None):
        source = source.with_text(_without(source, item))
    return source


def _without(source: Source, item: Imported) -> str:
    node, span = item.node, rows(item.statement)
    if sum(other.statement == item.statement for other in imported(source)) == 1:
        end = span.stop
        while not source.span(max(0, span.start - 1), span.start).strip() and source.span(end, end + 1) == "\n":
            if (
                span.start
                and source.span(end + 1, end + 2).strip()
                and not (source.language and source.language.braces)
            ):
                break
            end += 1
        return spliced(source.lines, [Splice(span.start, end, [])])
    group = above(node, *_GROUPS)
    node = group if group and group.named_child_count == 1 else node
    start, end = node.start_byte, node.end_byte
    if following := re.match(rb"\s*,[ \t]*", source.data[end:]):
        end += following.end()
        indent = re.search(rb"\n[ \t]*\Z", source.data[:start])
        start = indent.start() if indent and source.data[end : end + 1] == b"\n" else start
    elif preceding := re.search(rb",\s*\Z", source.data[:start]):
        start = preceding.start()
    return (
        re.sub(r"(?m)(?<=,) $", "", source.replaced(start, end, "")) if following else source.replaced(start, end, "")
    )


def restated(item: Imported, source: Source, path: str, files: Collection[str]) -> str:
    """The statement by which the file at `path` gets what `source` imports."""
    alone = without_imports(
        source.with_text(text(item.statement) + "\n"), {i.name for i in imported(source)} - {item.name}
    )
    statement, module = alone.text, text(item.module)
    if os.path.dirname(path) == os.path.dirname(source.path):
        return statement
    if module.startswith("."):
        return statement.replace(module, absolute_module(source.path, module, files), 1)
    return re.sub(r"(?<=['\"])\.\.?/[^'\"]*", lambda old: _relative(old[0], source.path, path), statement)


def _relative(specifier: str, old_importer: str, new_importer: str) -> str:
    target = os.path.join(os.path.dirname(old_importer), specifier)
    found = os.path.relpath(target, os.path.dirname(new_importer) or ".")
    return found if found.startswith("../") else f"./{found}"


def with_imports(source: Source, statements: list[str]) -> Source:
    """Names join a line that imports from the same module, while that stays short."""
    for statement in statements:
        lines, new = list(source.lines), _NAMES.fullmatch(statement)
        olds = ((row, _NAMES.fullmatch(lines[row])) for row in sorted(source.import_rows))
        same = ((row, old) for row, old in olds if new and old and _module_in(old) == _module_in(new))
        row, old = next(((row, old) for row, old in same if new and len(old[0] + new[2]) < SHORT_LINE), (0, None))
        splice = Splice(row, row + 1, [f"{old[1]}{old[2]}, {new[2]}{old[3]}"]) if old and new else None
        source = source.with_text(spliced(lines, [splice or import_splice(source, [statement])]))
    return source


def _module_in(line: re.Match[str]) -> str:
    return re.sub(r"['\";]", "", line[1] + line[3])
