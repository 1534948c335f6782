"""Records what a function does on the arguments that tests give it, and on variations of them.

It calls the function with values that nobody has chosen, so it runs only in the sandbox.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import hashlib
import inspect
import itertools
import re
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from bot_record import FOLDER, record

MAX_CALLS = 6  # of the tests' calls that are varied
CALL_SECONDS, ALL_SECONDS = 0.2, 3.0


class TooSlow(BaseException):
    pass


def _variations(value: Any, hints: list[Any], depth: int = 0) -> Iterator[Any]:
    """Values of the same type, at the edges and around those that the task mentions."""
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, (int, float)):
        near = [hint + step for hint in hints if isinstance(hint, (int, float)) for step in (-1, 0, 1)]
        yield from map(type(value), [0, 1, 2, -1, value + 1, value * 10, value * 100 + 1, value * 10_000, *near])
    elif isinstance(value, str):
        mentioned = [form for hint in hints if isinstance(hint, str) for form in (hint, value + hint, hint + value)]
        yield from ["", " ", value.upper(), value.lower(), f" {value} ", value[:1], value[:-1], value * 3, *mentioned]
    elif type(value) in (list, tuple):
        items = list(value)
        firsts = list(_variations(items[0], hints, 1)) if items and not depth else []
        shapes = [[], items[:1], items[:2], (items * 3)[:3], items * 2, items[::-1]]
        yield from map(type(value), shapes + [[first, *items[1:]] for first in firsts])
    elif type(value) is dict:
        yield {}
        for key in list(value)[: 0 if depth else 2]:
            yield {name: item for name, item in value.items() if name != key}
            yield from ({**value, key: item} for item in _variations(value[key], hints, 1))
    if None in hints:
        yield None


def _described(value: Any, depth: int = 0) -> str:
    if depth > 5:
        return "..."
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{key!r}: {_described(item, depth + 1)}" for key, item in value.items())) + "}"
    if isinstance(value, (list, tuple, set, frozenset)) or inspect.isgenerator(value):
        items = [_described(item, depth + 1) for item in itertools.islice(value, 200)]
        return "[" + ", ".join(sorted(items) if isinstance(value, (set, frozenset)) else items) + "]"
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return f"{value + 0:.10g}"
    if hasattr(value, "__dict__") and not callable(value):
        return type(value).__name__ + _described(vars(value), depth + 1)
    return re.sub(r" at 0x[0-9a-f]+", "", repr(value))


def _interrupt(*_: Any) -> None:
    raise TooSlow


def _observe(function: Callable[..., Any], call: inspect.BoundArguments, hints: list[Any]) -> str | None:
    arguments = ", ".join(f"{name}={_described(value)}" for name, value in call.arguments.items())
    signal.setitimer(signal.ITIMER_REAL, CALL_SECONDS)
    try:
        outcome = f"gives {_described(function(*call.args, **call.kwargs))}"
        after = ", ".join(f"{name}={_described(value)}" for name, value in call.arguments.items())
        outcome += "" if after == arguments else f" and leaves {after}"
    except TooSlow:
        return None
    except (Exception, SystemExit) as error:  # which one matters only where the task names it
        outcome = f"raises {type(error).__name__}" if type(error).__name__ in hints else "raises"
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    digests = [hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16] for text in (arguments, outcome)]
    record("skipped", f"behaviour {digests[0]}", f"with {arguments[-200:]} it {outcome[:200]}", digests[1])
    return outcome


def _explore(function: Callable[..., Any], call: inspect.BoundArguments, hints: list[Any], new: list[str]) -> None:
    changes: list[dict[str, Any]] = [{}]
    for name, parameter in call.signature.parameters.items():
        if name in call.arguments:
            changes += [{name: value} for value in _variations(call.arguments[name], hints)]
        elif name in new:  # no test passes it yet
            seed = 1 if parameter.default is None else parameter.default
            changes += [{name: value} for value in _variations(seed, hints)]
    until = time.monotonic() + ALL_SECONDS / MAX_CALLS
    outcomes = set()
    for change in itertools.takewhile(lambda _: time.monotonic() < until, changes):
        varied = call.signature.bind_partial()
        varied.arguments.update(copy.deepcopy({**call.arguments, **change}))
        outcome = _observe(function, varied, hints)
        if set(change) <= set(new):
            outcomes.add(outcome)
    if len(outcomes) > 1:
        record("skipped", "behaviour new_parameter_matters")


def watch(hints: list[Any], old_parameters: list[str]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        if not FOLDER or inspect.iscoroutinefunction(function):
            return function
        signature = inspect.signature(function)
        new = [name for name in signature.parameters if name not in old_parameters]
        calls, busy = itertools.count(), threading.Lock()

        @functools.wraps(function)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            if threading.current_thread() is not threading.main_thread() or not busy.acquire(blocking=False):
                return function(*arguments, **keywords)
            handler = signal.signal(signal.SIGALRM, _interrupt)
            try:
                if next(calls) < MAX_CALLS:
                    with contextlib.suppress(Exception):  # arguments that cannot be copied or described
                        _explore(function, signature.bind(*arguments, **keywords), hints, new)
                return function(*arguments, **keywords)
            finally:
                signal.signal(signal.SIGALRM, handler)
                busy.release()

        return watched

    return decorate
