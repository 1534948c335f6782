"""Rewrites the syntax of Python 3.12 and later so that older parsers can read it. Every name keeps its position."""

import tree_sitter
import tree_sitter_python
from tree_sitter import Node


def downgraded(text: str) -> str:
    """`type X = ...` becomes an assignment, type parameters go, and an f-string becomes a tuple of its expressions."""
    data = text.encode("utf-8", "replace")
    result = bytearray(data)

    def blank(node: Node) -> None:
        """One space for each character. A null byte marks the other bytes of a character, for removal."""
        for index in range(node.start_byte, node.end_byte):
            result[index] = 10 if data[index] == 10 else 0 if 0x80 <= data[index] < 0xC0 else 32

    pending = [tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language())).parse(data).root_node]
    while pending:
        node = pending.pop()
        children = node.children
        if node.type == "type_alias_statement" and data[node.start_byte :].startswith(b"type "):
            result[node.start_byte : node.start_byte + 5] = b"pass;"
        elif node.type == "type_parameter" and _declares(node):
            blank(node)
            children = []
        elif node.type in ("string", "concatenated_string") and (expressions := _expressions(node)):
            blank(node)
            for part in (children := expressions):
                result[part.start_byte : part.end_byte + 1] = data[part.start_byte : part.end_byte] + b","
            result[node.start_byte], result[node.end_byte - 1] = b"()"
        pending += children
    return result.replace(b"\0", b"").decode("utf-8", "replace")


def _declares(parameters: Node) -> bool:
    """The grammar has one node for the brackets of `def f[T]`, `type X[T]` and `list[T]`."""
    owner = parameters.parent
    if owner and owner.type == "generic_type" and owner.parent and (alias := owner.parent.parent):
        return alias.type == "type_alias_statement" and alias.named_children[0] == owner.parent
    return bool(owner and owner.type.endswith("_definition"))


def _expressions(string: Node) -> list[Node]:
    parts = string.children if string.type == "concatenated_string" else [string]
    return [field.named_children[0] for part in parts for field in part.children if field.type == "interpolation"]
