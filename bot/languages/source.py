"""A parsed file: its symbols, imports and comments. Lines count from 0, and ends are exclusive."""

import importlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

import tree_sitter
from tree_sitter import Node

from bot.core.text import indentation, split

if TYPE_CHECKING:
    from bot.languages.base import Language


@dataclass(frozen=True)
class Symbol:
    name: str
    key: str  # the dotted name, with "#2" and so on for later definitions of the same one
    kind: str  # "function", "class" or "variable"
    parent: str | None
    start: int  # with decorators
    line: int  # without them
    end: int
    body: Node | None = field(compare=False, repr=False)

    @property
    def qualified(self) -> str:
        return ".".join(part.partition("#")[0] or part for part in self.key.split("."))


@cache
def _grammar(language: "Language") -> tuple[tree_sitter.Language, tree_sitter.Query]:
    module, function = language.grammar.split(":")
    grammar = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    return grammar, tree_sitter.Query(grammar, language.query)


def rows(node: Node) -> range:
    """The lines that a node covers."""
    end = node.end_point
    return range(node.start_point.row, max(end.row + bool(end.column), node.start_point.row + 1))


class Source:
    """Without a language, a file has lines and nothing else."""

    def __init__(self, path: str, text: str, language: "Language | None") -> None:
        self.path = path
        self.text = text
        self.lines = split(text)
        self.language = language
        self.data = text.encode("utf-8", "replace")

    @cached_property
    def root(self) -> Node | None:
        if not self.language:
            return None
        return tree_sitter.Parser(_grammar(self.language)[0]).parse(self.data).root_node

    @cached_property
    def _matches(self) -> list[dict[str, list[Node]]]:
        if not self.language or not self.root:
            return []
        return [match for _, match in tree_sitter.QueryCursor(_grammar(self.language)[1]).matches(self.root)]

    @cached_property
    def _captured(self) -> dict[str, list[Node]]:
        found: dict[str, dict[int, Node]] = {}
        for match in self._matches:
            for name, nodes in match.items():
                found.setdefault(name, {}).update((node.start_byte, node) for node in nodes)
        return {name: [nodes[start] for start in sorted(nodes)] for name, nodes in found.items()}

    def nodes(self, capture: str) -> list[Node]:
        """The nodes that the language's query captures under one name, in order."""
        return self._captured.get(capture, [])

    def text_of(self, node: Node) -> str:
        return self.data[node.start_byte : node.end_byte].decode()

    def with_text(self, text: str) -> "Source":
        return Source(self.path, text, self.language)

    def replaced(self, start: int, end: int, text: str) -> str:
        """The file's text with other text in place of a range of bytes."""
        return (self.data[:start] + text.encode() + self.data[end:]).decode()

    def syntax_error(self, original: "Source") -> str | None:
        if self.language:
            return self.language.syntax_error(self, original)
        from bot.languages.formats import format_error  # its parsers are slow to import

        return format_error(self.path, original.text, self.text)

    def undefined_names(self, original: "Source") -> list[str]:
        return self.language.undefined_names(original, self) if self.language else []

    def span(self, start: int, end: int) -> str:
        return "".join(self.lines[start:end])

    def code(self, symbol: Symbol) -> str:
        return self.span(symbol.start, symbol.end)

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        """By key, in file order."""
        definitions: dict[int, tuple[Node, str, dict[str, list[Node]]]] = {}
        for kind in ("variable", "class", "function"):  # where two patterns match, the later kind wins
            for match in self._matches:
                if kind in match:
                    definitions[match["name"][0].start_byte] = (match[kind][0], kind, match)
        symbols: dict[str, Symbol] = {}
        seen: Counter[str] = Counter()
        holders: list[tuple[int, str]] = []
        for _, (node, kind, match) in sorted(definitions.items()):
            while holders and holders[-1][0] < node.end_byte:
                holders.pop()
            parent = holders[-1][1] if holders else None
            name = self.text_of(match["name"][0])
            receiver = re.findall(r"\w+", self.text_of(match["receiver"][0]))[0] if "receiver" in match else None
            key = f"{parent or receiver}.{name}" if parent or receiver else name
            seen[key] += 1
            key += f"#{seen[key]}" if seen[key] > 1 else ""
            body = match["body"][0] if "body" in match else None
            symbols[key] = Symbol(name, key, kind, parent, *self._extent(node, match["name"][0]), body)
            if kind != "variable":
                holders.append((node.end_byte, key))
        return symbols

    def _extent(self, node: Node, name: Node) -> tuple[int, int, int]:
        assert self.language
        line, first = node.start_point.row, node
        while line < name.start_point.row and self.lines[line].lstrip().startswith(("@", "[", "#[")):
            line += 1  # some grammars hold annotations inside the definition
        while first.parent and first.parent.type in self.language.wrappers:
            first = first.parent
        end = min(rows(first).stop, len(self.lines))
        while first.prev_named_sibling and first.prev_named_sibling.type in self.language.attributes:
            first = first.prev_named_sibling
        if not self.language.braces:
            end = self._indented_end(line, end)
        return first.start_point.row, line, end

    def _indented_end(self, line: int, end: int) -> int:
        """Comments after a body belong to it as long as they are indented like it."""
        assert self.language
        depth, leader = len(indentation(self.lines[line])), self.language.line_comment
        while end > line + 1 and self.lines[end - 1].lstrip()[:1] in ("", leader):
            if end - 1 in self.string_rows:
                break
            end -= 1
        for row in range(end, len(self.lines)):
            text = self.lines[row]
            if text.strip():
                if not text.lstrip().startswith(leader) or len(indentation(text)) <= depth:
                    break
                end = row + 1
        return end

    @cached_property
    def string_rows(self) -> set[int]:
        """Lines that begin inside a string, where indentation is content."""
        return {row for node in self.nodes("string") for row in rows(node)[1:]}

    @cached_property
    def import_rows(self) -> set[int]:
        return {row for node in self.nodes("import") for row in rows(node)}

    def children(self, key: str | None) -> list[Symbol]:
        return [symbol for symbol in self.symbols.values() if symbol.parent == key]

    def outermost(self, symbol: Symbol) -> Symbol:
        return self.outermost(self.symbols[symbol.parent]) if symbol.parent else symbol

    def holder(self, row: int) -> Symbol | None:
        """The innermost symbol that covers a line."""
        return next((s for s in reversed(self.symbols.values()) if s.start <= row < s.end), None)

    def docstring(self, symbol: Symbol) -> Node | None:
        body = symbol.body
        return self._docstrings.get(body.start_byte) if body else None

    @cached_property
    def _docstrings(self) -> dict[int, Node]:
        return {node.start_byte: node for node in self.nodes("docstring")}

    def header_end(self, symbol: Symbol, *, docstring: bool = False) -> int:
        """The byte after the `:` or `{` that opens a symbol's body or, if asked, after its docstring."""
        body = symbol.body
        if body is None:
            return self.offset(symbol.line + 1) - 1
        if docstring and (node := self.docstring(symbol)):
            return node.end_byte
        if self.data[body.start_byte : body.start_byte + 1] == b"{":
            return body.start_byte + 1
        before = body.prev_sibling
        while before and before.is_extra:
            before = before.prev_sibling
        return before.end_byte if before else body.start_byte

    def header(self, symbol: Symbol, *, docstring: bool = False) -> str:
        """The signature, from the start of its line."""
        return self.data[self.offset(symbol.line) : self.header_end(symbol, docstring=docstring)].decode()

    def after_header(self, symbol: Symbol) -> str:
        """The body without its docstring."""
        return self.data[self.header_end(symbol, docstring=True) : self.offset(symbol.end)].decode()

    def offset(self, row: int) -> int:
        return len(self.span(0, row).encode("utf-8", "replace"))

    def leaves(self, start: int = 0, end: int | None = None) -> Iterator[tuple[int, Node]]:
        """The tokens of some lines with their depth in the tree, without comments and docstrings."""
        ignored = {node.id for node in self.nodes("comment") + self.nodes("docstring")}
        stack = [(0, self.root)] if self.root else []
        while stack:
            depth, node = stack.pop()
            if node.id in ignored or node.end_point.row < start:
                continue
            if end is not None and node.start_point.row >= end:
                continue
            # Some grammars give a string's escapes a node each, and its plain text none.
            if node.child_count == 0 or node.type.endswith("_content"):
                yield depth, node
            else:
                stack += [(depth + 1, child) for child in reversed(node.children)]

    @cached_property
    def essence(self) -> object:
        return self.language.essence(self) if self.language else self.text

    def statement_at(self, row: int) -> Node | None:
        """The innermost statement or definition that covers a line."""
        found, node = None, self.root
        while node and (inner := next((c for c in node.named_children if row in rows(c) and not c.is_extra), None)):
            is_block = not node.parent or node.type.endswith(("block", "_body", "statement_list", "declaration_list"))
            found, node = inner if is_block or (node.type == "switch_case" and inner.child_count) else found, inner
        return found

    @property
    def depth(self) -> int:
        return max((depth for depth, _ in self.leaves()), default=0)

    def shape(self, start: int = 0, end: int | None = None) -> list[tuple[int, str]]:
        """Equal for two texts that differ only in comments, docstrings and layout."""
        return self._whole_shape if (start, end) == (0, None) else self._shape(start, end)

    @cached_property
    def _whole_shape(self) -> list[tuple[int, str]]:
        return self._shape(0, None)

    def _shape(self, start: int, end: int | None) -> list[tuple[int, str]]:
        if not self.language:
            return [(0, line.strip()) for line in self.lines[start:end] if line.strip()]
        return [(depth, self.text_of(node)) for depth, node in self.leaves(start, end)]

    def names(self, start: int = 0, end: int | None = None) -> set[str]:
        """The identifiers that the code in some lines uses."""
        tokens = (self.text_of(n) for _, n in self.leaves(start, end) if not n.type.endswith("_content"))
        return {token for token in tokens if token.replace("$", "_").isidentifier()}


def error_rows(source: Source) -> list[int]:
    found = []
    stack = [source.root] if source.root else []
    while stack:
        node = stack.pop()
        broken = [child for child in node.children if child.has_error]
        if node.is_error or (node.has_error and not broken):
            found.append(node.start_point.row)
        else:
            stack += broken
    return sorted(found)
