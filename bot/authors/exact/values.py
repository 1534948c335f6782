"""Sets a constant in code, or a key in TOML, YAML or JSON. Comments and layout stay."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import tomlkit
from ruamel.yaml import YAML, MappingNode, ScalarNode, SequenceNode

from bot.authors.rename.resolver import beside, text
from bot.core.errors import Impossible
from bot.index.definitions import Definition
from bot.languages.source import Source

DATA_FILES = (".toml", ".yaml", ".yml", ".json")
_NUMBER = re.compile(r"-?\d[\d_]*(?:\.\d+)?")
_WORDS = {"true": True, "false": False, "none": None, "null": None}


@dataclass(frozen=True)
class Value:
    """As the user wrote it."""

    text: str
    is_quoted: bool

    def like(self, is_string: bool) -> Any:
        """It takes the type of the value that it replaces, so that version 1.10 stays a string."""
        if self.is_quoted or (is_string and self.text.lower() not in ("none", "null")):
            return self.text
        if _NUMBER.fullmatch(self.text):
            return float(self.text) if "." in self.text else int(self.text)
        if self.text.lower() not in _WORDS:
            raise Impossible(f"the old value is no string; if `{self.text}` is meant as one, put it in quotes")
        return _WORDS[self.text.lower()]


def with_constant(source: Source, constant: Definition, value: Value) -> str:
    symbol = source.symbols[constant.key]
    name = next(n for n in source.nodes("name") if text(n) == symbol.name and n.start_point.row >= symbol.line)
    old = beside(name, "right") or beside(name, "value")
    if not old or old.type == "assignment" or f"{constant.key}#2" in source.symbols:
        raise Impossible(f"{constant.label} has no value of its own, or is set more than once")
    quote = re.match(r"['\"]", text(old))
    new = value.like(bool(quote))
    if isinstance(new, str):
        written = json.dumps(new, ensure_ascii=False)
        written = f"'{written[1:-1]}'" if quote and quote[0] == "'" and not re.search("['\"]", new) else written
    elif _NUMBER.fullmatch(value.text):
        written = value.text + ".0" * bool(re.fullmatch(r"\d+\.\d+", text(old)) and "." not in value.text)
    else:
        written = repr(new) if source.path.endswith(".py") else json.dumps(new)
    return source.replaced(old.start_byte, old.end_byte, written)


def keys_in(source: Source) -> list[tuple[str, ...]]:
    """The paths to the single values of a data file. One that does not parse has none."""
    with suppress(Exception):  # each parser has errors of its own
        if source.path.lower().endswith(".toml"):
            return list(_toml_keys(tomlkit.parse(source.text), ()))
        return [key for key, _ in _scalars(_composed(source), ())]
    return []


def with_key(source: Source, key: Sequence[str], value: Value) -> str:
    if source.path.lower().endswith(".toml"):
        table: Any = (document := tomlkit.parse(source.text))
        for part in key[:-1]:
            table = table[part]
        if (new := value.like(isinstance(table[key[-1]], str))) is None:
            raise Impossible("TOML has no null")
        is_literal = (
            isinstance(new, str) and tomlkit.item(table[key[-1]]).as_string().startswith("'") and "'" not in new
        )
        table[key[-1]] = tomlkit.string(new, literal=True) if is_literal else new
        return document.as_string()
    node = next(node for found, node in _scalars(_composed(source), ()) if found == tuple(key))
    start, end = node.start_mark.index, node.end_mark.index
    if node.style in ("|", ">") or node.anchor or source.text[start : start + 1] == "!" or start == end:
        raise Impossible(f"the value of `{'.'.join(key)}` is a block, has an anchor or a tag, or is empty")
    new = value.like(str(node.tag).endswith(":str"))
    written = (
        json.dumps(new, ensure_ascii=False) if not _NUMBER.fullmatch(value.text) or isinstance(new, str) else value.text
    )
    if isinstance(new, str) and node.style == "'" and "'" not in new:
        written = f"'{new}'"
    elif (
        isinstance(new, str)
        and not node.style
        and re.fullmatch(r"[\w./@+-]+(?::[\w./@+-]+)*", new)
        and YAML().load(f"%YAML 1.1\n---\n{new}") == new  # where `no` is false
    ):
        written = new
    return source.text[:start] + written + source.text[end:]


def _composed(source: Source) -> Any:
    """JSON is read as YAML, which tells where each value stands. It allows tabs, and YAML does not."""
    return YAML().compose(source.text.replace("\t", " ") if source.path.lower().endswith(".json") else source.text)


def _scalars(node: Any, key: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(node, ScalarNode):
        yield key, node
    elif isinstance(node, MappingNode):
        yield from (found for name, inner in node.value for found in _scalars(inner, (*key, str(name.value))))
    elif isinstance(node, SequenceNode):
        maps = ((number, inner) for number, inner in enumerate(node.value) if isinstance(inner, MappingNode))
        yield from (found for number, inner in maps for found in _scalars(inner, (*key, str(number))))


def _toml_keys(table: Mapping[str, Any], key: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _toml_keys(value, (*key, name))
        elif not isinstance(value, list):
            yield (*key, name)
