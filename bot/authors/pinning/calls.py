"""Picks out of a model's reply the calls of a function that can stand in a test by themselves."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from bot.authors.rename.resolver import role, text
from bot.core.text import words
from bot.languages.source import Source, Symbol

LONGEST_CALL = 160
_PURE = words(
    "int float str bytes bool list dict set frozenset tuple range iter len sum min max abs sorted reversed zip "
    "undefined NaN Infinity Map Set Number String Boolean Array Error"
)
_NOT_NAMES = ("attribute.attribute", "keyword_argument.name")
_PARAMETERS = ("lambda_parameters", "formal_parameters", "arrow_function.parameter", "required_parameter.pattern")


def calls_in(code: str, home: Source, symbol: Symbol) -> list[str]:
    """A variable in a call gives way to the value that the reply last gave it."""
    reply, values, found = home.with_text(code), dict[str, str](), []
    own = {s.name for s in home.children(None) if s.start not in home.import_rows}
    for node in _nodes(reply.root):
        if node.has_error:
            continue
        name, value = (
            node.child_by_field_name("left") or node.child_by_field_name("name"),
            node.child_by_field_name("right") or node.child_by_field_name("value"),
        )
        if node.type in ("assignment", "variable_declarator") and value and (filled := _closed(value, values, own)):
            values[text(name)] = filled
        callee = text(node.child_by_field_name("function") or node.child_by_field_name("constructor"))
        if callee.rpartition(".")[2] == symbol.name and (call := _closed(node, values, own)):
            found.append(call)
    return [call for call in dict.fromkeys(found) if len(call) <= LONGEST_CALL]


def _nodes(root: Node | None) -> Iterator[Node]:
    stack = [root] if root else []
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.named_children)


def _closed(expression: Node, values: dict[str, str], own: set[str]) -> str | None:
    """An expression on one line, if it uses only literals, pure built-ins and the file's own definitions."""
    names = [node for node in _nodes(expression) if node.type == "identifier" and role(node) not in _NOT_NAMES]
    known = own | _PURE | {text(node) for node in names if role(node) in _PARAMETERS}
    data = bytearray(expression.text or b"")
    for node in (node for node in reversed(names) if text(node) not in known):
        if text(node) not in values:
            return None
        data[node.start_byte - expression.start_byte : node.end_byte - expression.start_byte] = values[
            text(node)
        ].encode()
    has_comment = any(node.type == "comment" for node in _nodes(expression))
    return None if has_comment or b"__" in data else re.sub(r"\s*\n\s*", " ", data.decode())
