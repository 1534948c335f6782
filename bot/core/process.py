"""Runs a command within limits of time, memory and output, and leaves no process behind."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from bot.core.deadline import Deadline

MAX_OUTPUT_BYTES = 50_000_000
KEPT_OUTPUT_BYTES = 5_000_000
# The watcher reads a pipe from the bot, so it ends the whole group even when the bot is killed outright.
# `ulimit -f` stops any one file at 2 GB.
_WATCHED = 'ulimit -f 4194304 2>&-; exec 3<&0 </dev/null; (read _ <&3; kill -9 0) >&- 2>&- & exec "$@" 3<&-'


@dataclass(frozen=True)
class Limits:
    seconds: float
    megabytes: int
    deadline: Deadline


@dataclass(frozen=True)
class Finished:
    code: int
    output: str
    seconds: float
    exceeded: str  # the limit that ended it, if one did
    touched: frozenset[str] = frozenset()  # for the caller to fill in: tracked files that it wrote


def run_limited(command: Sequence[str], folder: Path, env: Mapping[str, str], limits: Limits, log: Path) -> Finished:
    started = time.monotonic()
    exceeded = ""
    family: list[psutil.Process] = []
    log.unlink(missing_ok=True)  # an earlier command may have left a link there
    with log.open("w+b") as output:
        process = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "sh", *command],
            cwd=folder,
            env=env,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            while not exceeded and not _ends_soon(process):
                limits.deadline.check()
                with suppress(psutil.Error):
                    leader = psutil.Process(process.pid)
                    family = [leader, *leader.children(recursive=True)]
                if time.monotonic() - started > limits.seconds:
                    exceeded = f"the time limit of {limits.seconds:.0f} s"
                elif _megabytes(family) > limits.megabytes:
                    exceeded = f"the memory limit of {limits.megabytes} MB"
                elif os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES:
                    exceeded = f"the output limit of {MAX_OUTPUT_BYTES // 1_000_000} MB"
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            for member in family:  # some may have left the group
                with suppress(psutil.Error):
                    member.kill()
            process.communicate()
        output.seek(max(0, os.fstat(output.fileno()).st_size - KEPT_OUTPUT_BYTES))
        text = output.read().decode("utf-8", "replace")
    return Finished(process.returncode, text, time.monotonic() - started, exceeded)


def _ends_soon(process: "subprocess.Popen[bytes]") -> bool:
    for _ in range(20):
        if process.poll() is not None:
            return True
        time.sleep(0.005)
    return False


def _megabytes(family: list[psutil.Process]) -> float:
    total = 0
    for member in family:
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total / 2**20
