"""A repository's functions, found without the bot's queries, and the versions of each that a trial needs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tree_sitter import Node

from bot.core.text import indentation, split
from bot.languages.registry import parse
from bot.languages.source import Source

TASK = "TODO(bot): implement this"
_JS_STUB = 'throw new Error("not implemented");'
STUBS = {
    "python": "raise NotImplementedError",
    "javascript": _JS_STUB,
    "typescript": _JS_STUB,
    "go": 'panic("not implemented")',
    "rust": "todo!()",
    "java": 'throw new UnsupportedOperationException("not implemented");',
}
_DEFINITIONS = (
    "function_definition",
    "function_declaration",
    "function_item",
    "method_definition",
    "method_declaration",
)
_OPPOSITES = {"==": "!=", "===": "!==", "<": ">", "<=": ">=", "+": "-", "and": "or", "&&": "||"}
_OPPOSITES |= {"true": "false", "True": "False"}
_OPPOSITES |= {opposite: token for token, opposite in _OPPOSITES.items()}
# The bot refuses a reply that is a stub or leaves a TODO, as it should.
_UNFINISHED = re.compile(r"(?i:todo|fixme)|\A\s*(?:pass|\.\.\.|raise NotImplementedError.*)\s*\Z")


@dataclass(frozen=True)
class Function:
    source: Source
    node: Node
    name: str
    body: range  # its lines, without the docstring and the braces

    @property
    def id(self) -> str:
        return f"{self.source.path}:{self.node.start_point.row + 1}:{self.name}"

    @property
    def language(self) -> str:
        assert self.source.language
        return self.source.language.name

    @property
    def original(self) -> str:
        return self.source.span(self.body.start, self.body.stop)

    @property
    def has_doctest(self) -> bool:
        return ">>>" in self.source.span(self.node.start_point.row, self.body.start)

    def statements(self, *lines: str) -> str:
        """Lines as they would stand in the body."""
        first = next(line for line in split(self.original) if line.strip())
        ending = "\r\n" if first.endswith("\r\n") else "\n"
        return "".join(indentation(first) + line + ending for line in lines)

    def file_with(self, body: str) -> bytes:
        return "".join([*self.source.lines[: self.body.start], body, *self.source.lines[self.body.stop :]]).encode()

    def blank(self) -> str:
        assert self.source.language
        return self.statements(f"{self.source.language.line_comment} {TASK}", STUBS[self.language])

    def reply(self, body: str) -> str:
        """The function as a model would send it."""
        start, end = self.node.start_point.row, self.node.end_point.row + 1
        code = self.source.span(start, self.body.start) + body + self.source.span(self.body.stop, end)
        return f"```{self.language}\n{code.rstrip()}\n```\n"

    def mutants(self) -> Iterator[str]:
        """Bodies that may be wrong: with the first or the last operator reversed, and doing nothing."""
        tokens = [
            node
            for node in _descendants(self.node)
            if node.start_point.row in self.body and not node.child_count and self.source.text_of(node) in _OPPOSITES
            if node.parent and re.search("binary|_operator|boolean|return|assignment", node.parent.type)
        ]
        data, offset = self.original.encode(), self.source.offset(self.body.start)
        for node in dict.fromkeys(tokens[:1] + tokens[-1:]):
            opposite = _OPPOSITES[self.source.text_of(node)].encode()
            yield (data[: node.start_byte - offset] + opposite + data[node.end_byte - offset :]).decode()
        yield self.statements("return None" if self.language == "python" else "return;")


def functions_in(root: Path, path: str) -> Iterator[Function]:
    """Those that are not inside another, nor in a Rust test module, and whose bodies have lines of their own."""
    try:
        source = parse(path, (root / path).read_bytes().decode())
    except UnicodeDecodeError:
        return
    pending = [source.root] if source.root and source.language and source.language.name in STUBS else []
    while pending:
        node = pending.pop()
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        is_assigned = node.type == "variable_declarator" and value and "function" in value.type
        if name and (node.type in _DEFINITIONS or is_assigned):
            lines = _body_lines(source, value if is_assigned and value else node)
            if lines and not _UNFINISHED.search(source.span(lines.start, lines.stop)):
                yield Function(source, node, source.text_of(name), lines)
        elif not (node.type == "mod_item" and name and "test" in source.text_of(name)):
            pending += reversed(node.named_children)


def _body_lines(source: Source, definition: Node) -> range | None:
    body = definition.child_by_field_name("body")
    if not body or not body.named_child_count or source.text_of(definition).startswith(("const fn", "pub const fn")):
        return None
    if source.text_of(body).startswith("{"):
        inside = range(body.start_point.row + 1, body.end_point.row)
        statements = [node for node in _descendants(body) if node.is_named and not node.child_count]
        return inside if all(node.start_point.row in inside for node in statements) else None
    if definition.type != "function_definition":
        return None
    first = body.named_children[0]
    is_docstring = first.type == "expression_statement" and first.children[0].type == "string"
    before = first if is_docstring else next(node for node in definition.children if node.type == ":")
    return (
        range(before.end_point.row + 1, body.end_point.row + 1)
        if first.start_point.row > definition.start_point.row
        else None
    )


def _descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _descendants(child)
