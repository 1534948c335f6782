"""Calls into the worker process.

mistralrs logs to stdout, holds Python's lock while it loads, and aborts when memory runs out. In a process of its
own it spoils no JSON, freezes no progress line, and ends at once on Ctrl-C or at a deadline.
"""

import math
import os
import subprocess
import sys
import time
import weakref
from collections.abc import Callable
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

from bot.core.deadline import Deadline
from bot.core.errors import BotError
from bot.core.text import one_line

LONGEST_TIMEOUT = 86_400  # seconds
# By default its threads spin while they wait for each other, which is three times slower beside one busy process.
_DEFAULT_ENV = {"CANDLE_BARRIER_POOL_SPIN_LIMIT": "200", "HF_HUB_DISABLE_TELEMETRY": "1"}


class CallFailed(Exception):
    """The worker raised an error, and lives on."""


def _capped_timeouts() -> dict[str, str]:
    """The hub's client fails on a timeout of years, which people set to mean none."""
    values = {name: os.environ.get(name, "") for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT")}
    return {name: str(min(int(value), LONGEST_TIMEOUT)) for name, value in values.items() if value.isdecimal()}


class Child:
    def __init__(self, deadline: Deadline, *, online: bool = False) -> None:
        self._deadline = deadline
        self._connection, theirs = Pipe()
        hub = _capped_timeouts() if online else {"HF_HUB_OFFLINE": "1"}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("worker.py"), str(theirs.fileno())],
                cwd="/",
                env=_DEFAULT_ENV | dict(os.environ) | hub,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._end = weakref.finalize(self, _end, self._process)

    def close(self) -> None:
        self._end()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(
        self, method: str, *arguments: Any, patience: float = math.inf, waiting: Callable[[], None] = lambda: None
    ) -> Any:
        """Runs a method of `Worker`. If the wait ends in any other way than by its answer, so does the process."""
        try:
            self._connection.send((method, arguments))
            self._wait(patience, waiting)
            error, result = self._connection.recv()
        except (EOFError, ConnectionError) as ended:
            self.close()
            raise BotError(
                f"the embedded model's process ended with status {self._process.returncode}",
                "It may have run out of memory. Free some, or take a smaller model.",
            ) from ended
        except BaseException:
            self.close()
            raise
        if error:
            raise CallFailed(one_line(error, 300))
        return result

    def _wait(self, patience: float, waiting: Callable[[], None]) -> None:
        started = time.monotonic()
        self._deadline.check()
        while not self._connection.poll(0.2):
            self._deadline.check()
            if time.monotonic() - started > patience:
                raise BotError(
                    f"the embedded model stalled: it wrote nothing for {patience:.0f} s",
                    "Check that the model fits in memory, or raise --stall-timeout.",
                )
            waiting()


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()
