"""Finds a runner among the steps of a shell command, and gives it arguments."""

import re
import shlex
from collections.abc import Callable, Sequence

_QUOTED = r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'"""
_STEP = re.compile(rf"(?:{_QUOTED}|\$\([^()]*\)|[<>]&|[^&|;()\n])+")


def _unquoted(step: str) -> str:
    """A step of the same length in which quoted text matches nothing."""
    return re.sub(_QUOTED, lambda quoted: "_" * len(quoted[0]), step)


def has_step(command: str, pattern: str) -> bool:
    return any(re.search(pattern, _unquoted(step)) for step in _STEP.findall(command))


def chained(command: str) -> list[str] | None:
    """The steps of a command, if nothing but `&&` joins them."""
    steps = [step.strip() for step in _STEP.findall(command)]
    return steps if _STEP.sub("", command) == "&&" * (len(steps) - 1) else None


def with_arguments(command: str, pattern: str, arguments: Callable[[], Sequence[str]], *, last: bool = False) -> str:
    """Adds arguments to each step that matches: right after the match, or at the step's end."""

    def extend(step: re.Match[str]) -> str:
        match = re.search(pattern, _unquoted(step[0]))
        if not match:
            return step[0]
        at = len(step[0].rstrip()) if last else match.end()
        return f"{step[0][:at]} {shlex.join(arguments())}{step[0][at:]}"

    return _STEP.sub(extend, command)
