"""Records what a function does on the arguments that tests give it, and on variations of them."""

from __future__ import annotations

import copy
import functools
import inspect
import itertools
import signal
import threading
import time
from collections.abc import Callable
from typing import Any

from bot_apart import apart
from bot_record import FOLDER, record
from bot_values import described, digest, variations

MAX_CALLS = 6  # of the tests' calls that are varied
CALL_SECONDS, ALL_SECONDS = 0.2, 3.0


class TooSlow(BaseException):
    pass


def _interrupt(*_: Any) -> None:
    raise TooSlow


def _observe(function: Callable[..., Any], call: inspect.BoundArguments, hints: list[Any]) -> str | None:
    arguments = ", ".join(f"{name}={described(value)}" for name, value in call.arguments.items())
    signal.setitimer(signal.ITIMER_REAL, CALL_SECONDS)
    try:
        outcome = f"gives {described(function(*call.args, **call.kwargs))}"
        after = ", ".join(f"{name}={described(value)}" for name, value in call.arguments.items())
        outcome += "" if after == arguments else f" and leaves {after}"
    except TooSlow:
        return None
    except (Exception, SystemExit) as error:  # which one matters only where the task names it
        outcome = f"raises {type(error).__name__}" if type(error).__name__ in hints else "raises"
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    record("skipped", f"behaviour {digest(arguments)}", f"with {arguments[-200:]} it {outcome[:200]}", digest(outcome))
    return outcome


def _guesses(call: inspect.BoundArguments, hints: list[Any]) -> list[Any]:
    """Values for a parameter whose default does not show its type."""
    nearby = [near for value in call.arguments.values() for near in [value, *variations(value, [], 1)][:8]]
    return [*variations(1, hints), "x", bool, len, nearby]


def _explore(function: Callable[..., Any], call: inspect.BoundArguments, hints: list[Any], new: list[str]) -> None:
    signal.signal(signal.SIGALRM, _interrupt)
    changes: list[dict[str, Any]] = [{}]
    for name, parameter in call.signature.parameters.items():
        if name in call.arguments:
            changes += [{name: value} for value in variations(call.arguments[name], hints)]
        elif name in new:  # no test passes it yet
            values = variations(parameter.default, hints) if parameter.default else _guesses(call, hints)
            changes += [{name: value} for value in ([True] if parameter.default is False else values)]
    until = time.monotonic() + ALL_SECONDS / MAX_CALLS
    outcomes = set()
    for change in itertools.takewhile(lambda _: time.monotonic() < until, changes):
        varied = call.signature.bind_partial()
        varied.arguments.update(copy.deepcopy({**call.arguments, **change}))
        outcome = _observe(function, varied, hints)
        if set(change) <= set(new):
            outcomes.add(outcome)
        if not change:  # once more, on what the first call left
            _observe(function, varied, hints)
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
            try:
                if next(calls) < MAX_CALLS:
                    apart(lambda: _explore(function, signature.bind(*arguments, **keywords), hints, new), ALL_SECONDS)
                return function(*arguments, **keywords)
            finally:
                busy.release()

        return watched

    return decorate
