"""Makes a file report each statement that it runs. One way serves every test runner and compiler."""

import json
from collections.abc import Iterator

from tree_sitter import Node

from bot.languages.source import Source

_HOLDS_STATEMENTS = ("statement_block", "switch_case", "switch_default")
_BRANCHES = {"if_statement": "consequence", "for_statement": "body", "for_in_statement": "body"}
_BRANCHES |= {"while_statement": "body", "else_clause": ""}


def traced(source: Source) -> str:
    """Every line stays a line."""
    pieces, position = [], 0
    for at, text in sorted(_insertions(source), key=lambda insertion: insertion[0]):
        pieces += [source.data[position:at].decode(), text]
        position = at
    return "".join([*pieces, source.data[position:].decode()])


def _insertions(source: Source) -> Iterator[tuple[int, str]]:
    def report(node: Node) -> str:
        return f"globalThis.process?.botReach?.({json.dumps(source.path)},{node.start_point.row + 1},globalThis)"

    stack = [source.root] if source.root and not source.root.has_error else []
    while stack:
        node = stack.pop()
        stack += [child for child in node.named_children if child.type != "ambient_declaration"]
        if node.type in _HOLDS_STATEMENTS:
            statements = (child for child in node.named_children if child.type.endswith(("_statement", "_declaration")))
            for statement in statements:
                if not source.text_of(statement).startswith(("'use ", '"use ', "super(")):
                    yield statement.start_byte, f";{report(statement)};"
        elif node.type == "arrow_function" and (body := node.child_by_field_name("body")):
            if body.type != "statement_block":
                yield from ((body.start_byte, f"({report(body)},"), (body.end_byte, ")"))
        elif node.type in _BRANCHES:
            branch = node.child_by_field_name(_BRANCHES[node.type]) or node.named_children[-1]
            if branch.type != "statement_block":
                yield from ((branch.start_byte, f"{{{report(branch)};"), (branch.end_byte, "}"))
