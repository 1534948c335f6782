"""Values as text that is the same from one run to the next, and variations of them."""

from __future__ import annotations

import copy
import datetime
import decimal
import enum
import hashlib
import inspect
import itertools
import re
from collections import deque
from collections.abc import Iterator
from typing import Any

MAX_ATTRIBUTES, MAX_SIZE, MAX_ITEMS, MAX_DEPTH = 6, 1025, 100, 4


def variations(value: Any, named: list[Any], words: list[str], depth: int = 0) -> Iterator[Any]:
    """Values of the same type: those that the task has `named`, and others at the edges."""
    if None in named and depth < 3:
        yield None
    if isinstance(value, enum.Enum):
        yield from itertools.islice(type(value), MAX_ATTRIBUTES)
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, (int, float, decimal.Decimal)):
        yield from (number for number in named if isinstance(number, float) and not isinstance(value, decimal.Decimal))
        scaled = [value + 1, value / 3, value * 10, value * 100 + 1, value * 10_000, value * -10]
        yield from map(type(value), [*_near(named), 0, 1, 2, -1, *scaled])
    elif isinstance(value, str):
        yield from (
            form
            for text in named
            if isinstance(text, str)
            for form in (text, value + text, text + value, text.swapcase() + value)
        )
        for word in list(re.finditer(r"[^\W\d]+", value))[:2]:
            yield from (value[: word.start()] + text + value[word.end() :] for text in named if isinstance(text, str))
        yield from ["", " ", value.upper(), value.lower(), f" {value} ", value[:1], value[:-1], value * 3]
        yield from [f"{value} {value}", *((value * size)[:size] for size in _sizes(named))]
        for mark in list(dict.fromkeys(re.findall(r"[\W_]", value)))[:3]:  # its separators, alone and once too often
            yield from [mark, mark + value, value + mark, value.replace(mark, mark * 2, 1)]
    elif isinstance(value, datetime.date):
        yield from (value + datetime.timedelta(days=days) for days in (-400, -200, -1, 1, 2, 3, 30, 200))
    elif depth < 3:
        yield from _other_contents(value, named, words, depth)


def _near(named: list[Any]) -> list[int]:
    return [number + step for number in named if type(number) is int for step in (0, 1, -1)]


def _sizes(named: list[Any]) -> list[int]:
    return [size for size in _near(named) if 3 < size <= MAX_SIZE]


def _other_contents(value: Any, named: list[Any], words: list[str], depth: int) -> Iterator[Any]:
    def first_named(keys: Any, most: int) -> list[Any]:
        return sorted(keys, key=lambda key: str(key).lstrip("_") not in words)[:most]

    if type(value) in (list, tuple, set):
        items = sorted(value, key=described) if isinstance(value, set) else list(value)
        firsts = list(variations(items[0], named, words, depth + 1)) if items and depth < 2 else []
        shapes = [[], items[:1], items[:2], (items * 3)[:3], items * 2, items[::-1]]
        shapes += [(items * size)[:size] for size in _sizes(named)]
        shapes += [[items]] if any(isinstance(item, list) for item in items) else []
        yield from map(type(value), shapes + [[first, *items[1:]] for first in firsts])
    elif type(value) is dict:
        yield {}
        for key in first_named(value, 2 if depth else 3):
            yield from ({**value, key: item} for item in variations(value[key], named, words, depth + 1))
            yield {name: item for name, item in value.items() if name != key}
    else:
        parts = attributes(value)
        for name in first_named(parts, MAX_ATTRIBUTES):
            for other in variations(parts[name], named, words, depth + 1):
                yield _with(value, {name: other})


def attributes(value: Any) -> dict[str, Any]:
    """The state of an object that is more than a plain value."""
    if inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value) or isinstance(value, enum.Enum):
        return {}
    slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()) if name[:2] != "__")
    found = {**{name: getattr(value, name, None) for name in slots}, **getattr(value, "__dict__", {})}
    if found and isinstance(value, (dict, list)):  # a subclass has contents too
        found["[]"] = dict(value) if isinstance(value, dict) else list(value)
    return {} if type(value).__module__ in ("pathlib", "logging") else found


def holding(value: Any, item: Any) -> Iterator[Any]:
    """Copies of a list or set that also hold `item`, or of an object that has it in one of its own."""
    if type(value) in (list, set) and all(type(other) is type(item) for other in value) and item not in value:
        yield type(value)([*value, item])
    for name, part in list(attributes(value).items())[:MAX_ATTRIBUTES]:
        if type(part) in (list, set):
            yield from (_with(value, {name: fuller}) for fuller in holding(part, item))


def _with(value: Any, parts: dict[str, Any]) -> Any:
    varied = copy.copy(value)
    for name, part in parts.items():
        if name in getattr(varied, "__dict__", ()):
            vars(varied)[name] = part
        elif name != "[]":
            object.__setattr__(varied, name, part)
    return varied


def cloned(value: Any, depth: int = 0) -> Any:
    """A deep copy. What cannot be copied, such as a lock or a connection, is shared."""
    try:
        return copy.deepcopy(value)
    except Exception:
        if isinstance(value, dict):
            return {key: cloned(item, depth + 1) for key, item in value.items()} if depth < MAX_DEPTH else value
        parts = attributes(value) if depth < MAX_DEPTH else {}
        return _with(value, cloned(parts, depth)) if parts else value


def described(value: Any, depth: int = 0, *, consume: bool = False) -> str:
    """A value as text that is the same in each run. An iterator is read only if it may be consumed."""
    if depth > MAX_DEPTH:
        return "..."
    if isinstance(value, (int, float)) and not isinstance(value, (bool, enum.Enum)):
        return f"{value + 0:.10g}" if isinstance(value, float) else str(value)
    if parts := attributes(value):
        return f"{type(value).__name__}({', '.join(f'{k}={described(parts[k], depth + 1)}' for k in sorted(parts))})"
    if isinstance(value, dict):
        pairs = itertools.islice(value.items(), MAX_ITEMS)
        return "{" + ", ".join(f"{described(k, depth + 1)}: {described(item, depth + 1)}" for k, item in pairs) + "}"
    if isinstance(value, (set, frozenset)):
        return "{" + ", ".join(sorted(described(item, depth + 1) for item in value)[:MAX_ITEMS]) + "}"
    if isinstance(value, (list, tuple, deque)) or (consume and isinstance(value, Iterator)):
        items = [described(item, depth + 1) for item in itertools.islice(value, MAX_SIZE + 1)]
        form = "[{}]" if isinstance(value, (list, deque)) else "({})" if isinstance(value, tuple) else "iter([{}])"
        return form.format(", ".join(items))
    return re.sub(r" at 0x[0-9a-f]+", "", repr(value))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16]
