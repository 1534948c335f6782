"""The six tools. They read a git tree, and so can neither write nor see an ignored file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from bot.core.errors import BotError
from bot.core.text import listing, one_line
from bot.index.definitions import Definition, Index
from bot.index.ranking import ranked
from bot.languages.source import Source
from bot.model.structured import Schema, object_schema
from bot.sources.requests.grounding import files_named, no_such_file, no_such_symbol, only, within

MAX_HITS = 5
MAX_LISTED = 40
MAX_LINES = 80


@dataclass(frozen=True)
class Excerpt:
    """Lines of a file, counted from 1."""

    source: Source
    first: int
    last: int
    definition: Definition | None = None

    @classmethod
    def of(cls, index: Index, definition: Definition) -> "Excerpt":
        return cls(index.source(definition.path), definition.first, definition.last, definition)

    @property
    def cite(self) -> str:
        return self.definition.label if self.definition else f"{self.source.path}:{self.first}"

    def code(self, most: int = MAX_LINES) -> str:
        end = min(self.last, self.first - 1 + most)
        lines = "".join(line[:200].rstrip("\n") + "\n" for line in self.source.lines[self.first - 1 : end])
        return lines + (f"[{self.last - end} more lines]\n" if end < self.last else "")


@dataclass(frozen=True)
class ToolResult:
    text: str
    hits: tuple[Definition, ...] = ()
    read: Excerpt | None = None


@dataclass(frozen=True)
class Tool:
    category: str
    description: str
    parameters: Schema
    run: Callable[..., ToolResult]

    @property
    def name(self) -> str:
        return self.run.__name__

    def declaration(self) -> Mapping[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


def describe(definition: Definition) -> str:
    return f"{definition.label}: {definition.summary or one_line(definition.signature, 80)}"


def _listed(definitions: list[Definition]) -> ToolResult:
    return ToolResult("\n".join(map(describe, definitions)) or "Nothing was found.", tuple(definitions))


def _file(index: Index, path: str) -> str:
    found = files_named(path.removeprefix("./"), index)
    if len(found) > 1:
        raise BotError(f"{path} could be {listing(found)}", "Give the whole path.")
    if not found:
        raise no_such_file(path, index)
    return found[0]


def _named(index: Index, name: str) -> list[Definition]:
    if found := within(index.named(name) or index.named(name, any_case=True), ()):
        return found
    raise no_such_symbol(name, index)


def search_code(index: Index, words: str) -> ToolResult:
    return _listed([hit.definition for hit in ranked(words, within(index.definitions, ()))[:MAX_HITS]])


def find_definition(index: Index, name: str) -> ToolResult:
    return _listed(_named(index, name)[:MAX_HITS])


def find_references(index: Index, name: str) -> ToolResult:
    lines = []
    for source, row in index.uses(_named(index, name)[0].name):
        holder = source.holder(row)
        where = f" in {holder.qualified}" if holder else ""
        lines.append(f"{source.path}:{row + 1}{where}: {one_line(source.lines[row], 100)}")
    return ToolResult(at_most(lines) or "No code uses it.")


def list_symbols(index: Index, path: str) -> ToolResult:
    return ToolResult(at_most([describe(d) for d in index.in_file(_file(index, path))]) or "It defines nothing.")


def read_symbol(index: Index, name: str) -> ToolResult:
    excerpt = Excerpt.of(index, only(name, _named(index, name)))
    return ToolResult(excerpt.code(), read=excerpt)


def read_lines(index: Index, path: str, start: int) -> ToolResult:
    source = index.source(_file(index, path))
    if start > len(source.lines):
        raise BotError(f"{source.path} has only {len(source.lines)} lines")
    excerpt = Excerpt(source, start, min(len(source.lines), start + MAX_LINES // 2 - 1))
    return ToolResult(excerpt.code(), read=excerpt)


def at_most(lines: list[str]) -> str:
    more = [f"and {len(lines) - MAX_LISTED} more"] if len(lines) > MAX_LISTED else []
    return "\n".join(lines[:MAX_LISTED] + more)


def _text(description: str) -> Schema:
    return {"type": "string", "minLength": 1, "description": description}


_NAME = _text("A name or Class.name, such as Cart.total")
_PATH = _text("A path from the repository's root, such as src/cart.py")
TOOLS = (
    Tool(
        "search",
        "Finds code by what it does. Call it when you know no name, not when you do.",
        object_schema(words=_text("A few English words, such as: total price")),
        search_code,
    ),
    Tool(
        "search",
        "Tells where a name is defined. Call it for an exact name, not for a description.",
        object_schema(name=_NAME),
        find_definition,
    ),
    Tool(
        "search",
        "Lists the lines that use a name. Call it to find callers, not to see what the code does.",
        object_schema(name=_NAME),
        find_references,
    ),
    Tool(
        "read",
        "Shows one function or class. Call it for a name that was found, not for a guess.",
        object_schema(name=_NAME),
        read_symbol,
    ),
    Tool(
        "read",
        "Lists what a file defines. Call it for an overview, not to see code.",
        object_schema(path=_PATH),
        list_symbols,
    ),
    Tool(
        "read",
        f"Shows {MAX_LINES // 2} lines of a file. Call it for text outside functions, not for a function.",
        object_schema(path=_PATH, start={"type": "integer", "minimum": 1, "description": "A line number, such as 12"}),
        read_lines,
    ),
)
