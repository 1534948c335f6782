"""Notes the project's lines that each test runs."""

from __future__ import annotations

import functools
import itertools
import os
import signal
import sys
import threading
from typing import Any

from bot_record import note

ROOT = os.path.join(os.environ["BOT_TRACE"], "")
PATIENCE = float(os.environ.get("BOT_PATIENCE") or 0)  # seconds after which a test counts as hanging
MAX_EVENTS = 300_000  # in one test; after that, only the start of each function is noted


class Hang(BaseException):
    pass


def _interrupt(*_: Any) -> None:
    raise Hang(f"the test did not end within {PATIENCE:.0f} s")


@functools.lru_cache(maxsize=None)  # noqa: UP033  # the project's Python may be too old for `cache`
def _is_own(file: str) -> bool:
    return file.startswith(ROOT) and "-packages" not in file


class Tracer:
    def __init__(self) -> None:
        self._test = ""
        self._seen: set[tuple[str, int]] = set()
        self._is_reporting = False  # pytest calls `repr` on the values of a failed assertion
        self._events = 0

    def turn_to(self, test: str) -> None:
        """Notes the last test's lines. An empty name ends the tracing."""
        sys.settrace(None)
        if self._test:
            runs = itertools.groupby(sorted(self._seen.copy()), key=lambda place: place[0])
            note(test=self._test, lines=[[file[len(ROOT) :], [line for _, line in run]] for file, run in runs])
        self._test, self._seen, self._events, self._is_reporting = test, set(), 0, False
        if PATIENCE:
            signal.signal(signal.SIGALRM, _interrupt)
            signal.setitimer(signal.ITIMER_REAL, PATIENCE if test else 0)
        if test:
            threading.settrace(self._enter)
            sys.settrace(self._enter)

    def _enter(self, frame: Any, *_: Any) -> Any:
        file = frame.f_code.co_filename
        if not self._is_reporting and file.endswith("saferepr.py"):
            self._is_reporting = True
            return self._report
        if self._is_reporting or not _is_own(file):
            return None
        self._seen.add((file, frame.f_lineno or 0))
        return self._step if self._events < MAX_EVENTS else None

    def _report(self, _: Any, event: str, __: Any) -> Any:
        self._is_reporting = event != "return"
        return self._report

    def _step(self, frame: Any, *_: Any) -> Any:
        self._seen.add((frame.f_code.co_filename, frame.f_lineno or 0))
        self._events += 1
        frame.f_trace_lines = self._events < MAX_EVENTS
        return self._step


TRACER = Tracer()
