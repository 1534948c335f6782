"""Values as text that is the same from one run to the next, and variations of them."""

from __future__ import annotations

import copy
import datetime
import hashlib
import inspect
import itertools
import re
from collections.abc import Iterator
from typing import Any

MAX_ATTRIBUTES, MAX_SIZE = 6, 1025


def variations(value: Any, hints: list[Any], depth: int = 0) -> Iterator[Any]:
    """Values of the same type, at the edges and around those that the task mentions."""
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, (int, float)):
        scaled = [value + 1, value / 3, value * 10, value * 100 + 1, value * 10_000]
        yield from map(type(value), [0, 1, 2, -1, *scaled, *_near(hints)])
    elif isinstance(value, str):
        mentioned = [form for hint in hints if isinstance(hint, str) for form in (hint, value + hint, hint + value)]
        yield from ["", " ", value.upper(), value.lower(), f" {value} ", value[:1], value[:-1], value * 3, *mentioned]
        yield from ((value * size)[:size] for size in _sizes(hints))
        for mark in list(dict.fromkeys(re.findall(r"[\W_]", value)))[:3]:  # its separators, alone and once too often
            yield from [mark, mark + value, value + mark, value.replace(mark, mark * 2, 1)]
    elif isinstance(value, datetime.date):
        yield from (value + datetime.timedelta(days=days) for days in (-400, -200, -1, 1, 2, 3, 30, 200))
    elif depth < 3:
        yield from _other_contents(value, hints, depth)
    if None in hints and depth < 2:
        yield None


def _near(hints: list[Any]) -> list[int]:
    return [hint + step for hint in hints if isinstance(hint, int) for step in (-1, 0, 1)]


def _sizes(hints: list[Any]) -> list[int]:
    return [size for size in _near(hints) if 3 < size <= MAX_SIZE]


def _other_contents(value: Any, hints: list[Any], depth: int) -> Iterator[Any]:
    if type(value) in (list, tuple):
        items = list(value)
        firsts = list(variations(items[0], hints, depth + 1)) if items and not depth else []
        shapes = [[], items[:1], items[:2], (items * 3)[:3], items * 2, items[::-1]]
        shapes += [(items * size)[:size] for size in _sizes(hints)]
        shapes += [[items]] if any(isinstance(item, list) for item in items) else []
        yield from map(type(value), shapes + [[first, *items[1:]] for first in firsts])
    elif type(value) is dict:
        yield {}
        for key in list(value)[: 1 if depth else 2]:
            yield {name: item for name, item in value.items() if name != key}
            yield from ({**value, key: item} for item in variations(value[key], hints, depth + 1))
    elif _is_record(value):
        for name, attribute in list(vars(value).items())[:MAX_ATTRIBUTES]:
            for other in variations(attribute, hints, depth + 1):
                varied = copy.copy(value)
                vars(varied)[name] = other
                yield varied


def _is_record(value: Any) -> bool:
    return hasattr(value, "__dict__") and not callable(value)


def described(value: Any, depth: int = 0) -> str:
    if depth > 5:
        return "..."
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{key!r}: {described(item, depth + 1)}" for key, item in value.items())) + "}"
    if isinstance(value, (list, tuple, set, frozenset)) or inspect.isgenerator(value):
        items = [described(item, depth + 1) for item in itertools.islice(value, 200)]
        return "[" + ", ".join(sorted(items) if isinstance(value, (set, frozenset)) else items) + "]"
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return f"{value + 0:.10g}"
    if _is_record(value):
        return type(value).__name__ + described(vars(value), depth + 1)
    return re.sub(r" at 0x[0-9a-f]+", "", repr(value))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16]
