"""Finding and replacing functions, independently of the bot's own parser."""

import ast
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

Function = ast.FunctionDef | ast.AsyncFunctionDef

SCRIPT_FUNCTIONS = ("function_declaration", "method_definition", "arrow_function", "function_expression")
SCRIPT_STYLE = ("comment", ";", ",", "'", '"')


class Place(NamedTuple):
    row: int  # from 0
    column: int


@dataclass(frozen=True)
class Definition:
    """Where a function is, in any language."""

    rows: slice  # from its signature to its end
    top: Place  # of its first decorator, or else of its signature
    first_statement: Place | None  # after any docstring
    shape: str  # its syntax tree, without layout and comments

    def text(self, source: str) -> str:
        """The function from its signature on, dedented."""
        return textwrap.dedent("".join(source.splitlines(keepends=True)[self.rows]))

    def replaced(self, source: str, text: str) -> str:
        lines = source.splitlines(keepends=True)
        lines[self.rows] = [textwrap.indent(text.rstrip() + "\n", " " * self.top.column)]
        return "".join(lines)


def functions(source: str) -> dict[str, Function]:
    """Top-level Python functions and methods, by `name` or `Class.name`."""
    found: dict[str, Function] = {}
    for node in ast.parse(source).body:
        if isinstance(node, Function):
            found[node.name] = node
        elif isinstance(node, ast.ClassDef):
            found |= {f"{node.name}.{item.name}": item for item in node.body if isinstance(item, Function)}
    return found


def python_definitions(source: str) -> dict[str, Definition]:
    return {name: _python_definition(function) for name, function in functions(source).items()}


def _python_definition(function: Function) -> Definition:
    statements = function.body[1 if ast.get_docstring(function) else 0 :]
    return Definition(
        rows=slice(function.lineno - 1, function.end_lineno),
        top=Place([*function.decorator_list, function][0].lineno - 1, function.col_offset),
        first_statement=Place(statements[0].lineno - 1, statements[0].col_offset) if statements else None,
        shape=ast.dump(function),
    )


def script_definitions(source: str) -> dict[str, Definition]:
    """Top-level functions and methods of JavaScript or TypeScript. One grammar reads both."""
    root = Parser(Language(tree_sitter_typescript.language_typescript())).parse(source.encode()).root_node
    if root.has_error:
        raise SyntaxError("not JavaScript or TypeScript")
    return dict(_script_definitions(root, prefix=""))


def _script_definitions(parent: Node, prefix: str) -> Iterator[tuple[str, Definition]]:
    for statement in parent.named_children:
        node = statement.child_by_field_name("declaration") or statement  # inside `export`
        if node.type == "lexical_declaration":
            node = node.named_children[0]
        value = node.child_by_field_name("value") or node
        name, body = node.child_by_field_name("name"), value.child_by_field_name("body")
        if name is None or body is None:
            continue
        if value.type == "class_declaration":
            yield from _script_definitions(body, prefix=f"{_text(name)}.")
        elif value.type in SCRIPT_FUNCTIONS:
            yield prefix + _text(name), _script_definition(statement, body)


def _script_definition(statement: Node, body: Node) -> Definition:
    top, end = Place(*statement.start_point), Place(*statement.end_point)
    statements = body.named_children if body.type == "statement_block" else []
    return Definition(
        rows=slice(top.row, end.row + 1),
        top=top,
        first_statement=Place(*statements[0].start_point) if statements else None,
        shape=_shape(statement),
    )


def _shape(node: Node) -> str:
    parts = [_shape(child) for child in node.children if child.type not in SCRIPT_STYLE]
    return f"({node.type} {' '.join(parts)})" if node.children else repr(_text(node))


def _text(node: Node) -> str:
    return (node.text or b"").decode()
