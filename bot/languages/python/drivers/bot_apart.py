"""Runs code that nobody chose, such as a function on made-up arguments, in a process of its own.

Outside the sandbox, that process may compute and read, and ends at anything else. This stops accidents, not attacks.
"""

from __future__ import annotations

import contextlib
import importlib.machinery
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from bot_record import NOTES

FAILED, FORBIDDEN = 1, 2
_HARMLESS = (
    "builtins.id object. sys._getframe function.__new__ code.__new__ array.__new__ compile exec marshal.load "
    "os.listdir os.scandir os.walk glob.glob pathlib.Path.glob pathlib.Path.rglob time.sleep"
)
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


def _is_foreign(path: object) -> bool:
    """An extension module from outside the standard library can act without an audit event."""
    return str(path).endswith(tuple(importlib.machinery.EXTENSION_SUFFIXES)) and "lib-dynload" not in str(path)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        is_harmless = not arguments[2] & _WRITES or arguments[0] == NOTES
    elif event == "import":
        is_harmless = not _is_foreign(arguments[1])
    else:
        is_harmless = event.startswith(tuple(_HARMLESS.split()))
    if not is_harmless:
        os._exit(FORBIDDEN)


def _disarm() -> None:
    if any(_is_foreign(getattr(module, "__dict__", {}).get("__file__")) for module in list(sys.modules.values())):
        os._exit(FORBIDDEN)
    sys.addaudithook(_audit)


def _let_go_of_files() -> None:
    """Detaches this process from the tests' open files and connections, so that it cannot disturb them."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for name in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):
            os.dup2(nothing, int(name))


def apart(work: Callable[[], object], seconds: float) -> int:
    """0 if `work` returns within so many seconds of computing, else `FAILED` or `FORBIDDEN`."""
    child = os.fork()
    if not child:
        try:
            for timer, limit in ((signal.ITIMER_PROF, seconds), (signal.ITIMER_REAL, 1 + 10 * seconds)):
                signal.setitimer(timer, limit)
            for alarm in (signal.SIGPROF, signal.SIGALRM):
                signal.signal(alarm, signal.SIG_DFL)
            _let_go_of_files()
            if not os.environ.get("BOT_SANDBOXED"):
                _disarm()
            work()
            os._exit(0)
        finally:
            os._exit(FAILED)
    status = os.waitpid(child, 0)[1]
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else FAILED
