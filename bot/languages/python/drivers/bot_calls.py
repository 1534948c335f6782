"""Notes what a function does on the arguments that tests give it, and on variations of them."""

from __future__ import annotations

import collections
import contextlib
import dis
import functools
import inspect
import io
import itertools
import logging
import signal
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from bot_apart import apart
from bot_record import NOTES, note, running
from bot_values import attributes, cloned, described, holding, variations

MAX_CALLS, MAX_VARIED = 60, 6  # how many of the tests' calls are noted, and how many of those are varied
CALL_SECONDS, VARYING_SECONDS = 0.5, 0.7


class Timeout(BaseException):
    pass


def _interrupt(*_: Any) -> None:
    raise Timeout


def _state(arguments: dict[str, Any]) -> dict[str, str]:
    """Each argument as text; an object, attribute by attribute."""
    state = {}
    for name, value in arguments.items():
        parts = {f"{name}.{key}": item for key, item in attributes(value).items()} or {name: value}
        state.update({path: described(item) for path, item in parts.items()})
    return state


def _changes(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [f"{path}={text}" for path, text in sorted(after.items()) if before.get(path) != text]


def _is_deliberate(error: BaseException, function: Callable[..., Any]) -> bool:
    """Whether a `raise` in the function's own file made an error, and not a slip or a library."""
    frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
    is_raise = dis.opname[frame.f_code.co_code[frame.f_lasti]] in ("RAISE_VARARGS", "RERAISE")
    return is_raise and frame.f_code.co_filename == function.__code__.co_filename


def _result(value: Any) -> Any:
    """A call's result. A coroutine is run to its end, if it never has to wait."""
    if not inspect.iscoroutine(value):
        return value
    try:
        value.send(None)
    except StopIteration as finished:
        return finished.value
    raise Timeout


def _outcome(function: Callable[..., Any], call: inspect.BoundArguments) -> dict[str, Any]:
    before, output = _state(call.arguments), io.StringIO()
    logging.root.handlers, logging.root.level = [logging.StreamHandler(output)], logging.DEBUG
    call.apply_defaults()
    signal.setitimer(signal.ITIMER_REAL, CALL_SECONDS)
    try:
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            warnings.simplefilter("always")
            warnings.showwarning = lambda message, *_, **__: print(message)
            outcome = {"returned": described(_result(function(*call.args, **call.kwargs)), consume=True)}
    except (Exception, SystemExit, Timeout) as error:
        outcome = {"raised": type(error).__name__}
        if _is_deliberate(error, function):
            outcome["message"] = repr(str(error))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    given = {path.partition(".")[0] for path in before}
    effects = _changes(before, _state({name: value for name, value in call.arguments.items() if name in given}))
    return {**outcome, "effects": effects + [f"output={output.getvalue()[:500]!r}"] * bool(output.getvalue())}


def _written(signature: inspect.Signature, arguments: dict[str, Any]) -> list[str]:
    """The arguments as a caller would write them, without `self`."""
    call = inspect.BoundArguments(signature, collections.OrderedDict(arguments))
    positional = call.args[next(iter(signature.parameters), "") in ("self", "cls") :]
    return [*map(described, positional), *(f"{name}={described(value)}" for name, value in call.kwargs.items())]


def _variations(call: inspect.BoundArguments, values: list[Any], words: list[str]) -> Iterator[dict[str, Any]]:
    """Changes to the arguments. The parameters take turns, so that each gets its share of the time."""
    nearby = [near for value in call.arguments.values() for near in [value, *variations(value, [], [], 1)][:8]]
    queues = []
    for name, parameter in call.signature.parameters.items():
        example = call.arguments.get(name, parameter.default)
        if example is None or (name not in call.arguments and example in (0, "", ()) and example is not False):
            others = [*variations(1, values, []), "x", *values, bool, len, nearby]  # nothing shows the type
        else:
            others = [] if example is parameter.empty else list(variations(example, values, words))
        queues.append([{name: other} for other in others])
    alike = [(a, b) for a, b in itertools.combinations(call.arguments.items(), 2) if type(a[1]) is type(b[1])][:3]
    queues.append([pair for (a, x), (b, y) in alike for pair in ({a: y}, {a: y, b: x})])  # equal, and exchanged
    items = [value for value in call.arguments.values() if type(value) in (str, int)][:2]
    queues.append(
        [{name: fuller} for item in items for name, value in call.arguments.items() for fuller in holding(value, item)]
    )
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*queues)))


def watch(name: str, values: list[Any], words: list[str], old_names: list[str]) -> Callable[[Any], Any]:
    """`values` and `words` are the task's. A parameter that is not among `old_names` is new."""

    def explore(function: Callable[..., Any], call: inspect.BoundArguments, place: str, varies: bool) -> None:
        signal.signal(signal.SIGALRM, _interrupt)
        given = _state(call.arguments)

        def attempt(arguments: dict[str, Any], is_varied: bool) -> None:
            state = _state(arguments)
            change = _changes(given, state)
            entry = {"function": name, "test": running[-1], "is_varied": is_varied, "state": state}
            entry["place"], entry["arguments"] = f"{place} {is_varied} {change}", _written(call.signature, arguments)
            entry["setting"] = [part for part in change if "." in part.partition("=")[0]]
            entry["new"] = [path for path in state if path.partition(".")[0] not in old_names]
            note(
                **entry,
                **_outcome(function, inspect.BoundArguments(call.signature, collections.OrderedDict(arguments))),
            )

        pristine = cloned(dict(call.arguments)) if varies else {}
        attempt(call.arguments, False)
        if varies:
            attempt(call.arguments, True)  # once more, on what the first call left
            call.arguments, until = collections.OrderedDict(pristine), time.monotonic() + VARYING_SECONDS
            for change in itertools.takewhile(lambda _: time.monotonic() < until, _variations(call, values, words)):
                attempt(cloned({**pristine, **change}), True)

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        signature, busy = inspect.signature(function), threading.Lock()
        tests: list[str] = []  # the test of each noted call
        varied: set[str] = set()

        @functools.wraps(function)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            if len(tests) >= MAX_CALLS or not busy.acquire(blocking=False):
                return function(*arguments, **keywords)
            try:
                call = signature.bind(*arguments, **keywords)
                tests.append(running[-1])
                state = str(_state(call.arguments))
                varies = len(varied) < MAX_VARIED and state not in varied
                varied.update([state] * varies)
                apart(lambda: explore(function, call, f"{tests[-1]} {tests.count(tests[-1])}", varies), 3)
                return function(*arguments, **keywords)
            finally:
                busy.release()

        return watched if NOTES else function

    return decorate
