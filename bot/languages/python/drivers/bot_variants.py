"""Tries many variants of one function in a single test run, each test only on those that passed the ones before."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from types import CodeType
from typing import Any

from bot_apart import apart
from bot_record import note, order
from bot_values import described, digest

TEST_SECONDS = 0.1  # of computing, for one test on one variant; many never end
ALL_SECONDS = 4
MAX_CASES = 10  # reported for one test

_functions: list[Any] = []
_cases: set[str] = set()


def target(function: Any) -> Any:
    """Marks the function to vary, and notes the arguments that it gets from outside."""
    _functions.append(function)
    depth = 0

    @functools.wraps(function)
    def counted(*arguments: Any, **keywords: Any) -> Any:
        nonlocal depth
        if not depth and len(_cases) < MAX_CASES:
            _cases.add(digest(described([arguments, keywords])))
        depth += 1
        try:
            return function(*arguments, **keywords)
        finally:
            depth -= 1

    return counted


def _code_named(name: str, code: CodeType) -> CodeType:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return next((found for found in inner if found.co_name == name), None) or _code_named(name, inner[-1])


def _try(number: int, variant: str, test: Callable[[], object]) -> None:
    for function in _functions:
        old = function.__code__
        owner = function.__qualname__.split(".")[-2:-1]  # a method needs its class, for `super()` and private names
        module = f"class {owner[0]}:\n{variant}" if owner else variant
        function.__code__ = _code_named(old.co_name, compile(module, old.co_filename, "exec"))
    _cases.clear()
    test()
    for case in _cases:
        note(variant=number, case=case)


class Screen:
    def __init__(self) -> None:
        self._left = dict(enumerate(order()["variants"]))
        self._until = time.monotonic() + ALL_SECONDS

    def apply(self, test: Callable[[], object]) -> None:
        """`test` raises if it fails. A variant for which there is no time left counts as failed."""
        for number, variant in list(self._left.items()):
            if time.monotonic() > self._until or apart(functools.partial(_try, number, variant, test), TEST_SECONDS):
                del self._left[number]
                note(variant=number, case=None)
