"""Running programs under a time limit."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

GRACE_SECONDS = 3
MEMORY_SAMPLE_SECONDS = 0.25


@dataclass(frozen=True)
class Exit:
    code: int
    timed_out: bool
    peak_memory_mb: int  # of the program alone, without its children; 0 where unknown


def environment(**extra: str) -> dict[str, str]:
    """This process's environment, with its own Python (which has pytest) first on the PATH."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    return {**inherited, "PATH": path, "PYTHONDONTWRITEBYTECODE": "1", **extra}


def run_limited(
    command: Sequence[str],
    folder: Path,
    seconds: float,
    *,
    env: Mapping[str, str] | None = None,
    stdout: IO[bytes] | int = subprocess.DEVNULL,
    stderr: IO[bytes] | int = subprocess.STDOUT,
) -> Exit:
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=environment(**(env or {})),
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )
    deadline = time.monotonic() + seconds
    peak_memory_mb = 0
    try:
        while time.monotonic() < deadline:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return Exit(process.wait(MEMORY_SAMPLE_SECONDS), timed_out=False, peak_memory_mb=peak_memory_mb)
            peak_memory_mb = max(peak_memory_mb, _peak_memory_mb(process.pid))
        return Exit(-signal.SIGTERM, timed_out=True, peak_memory_mb=peak_memory_mb)
    finally:
        _stop_group(process)


def _peak_memory_mb(pid: int) -> int:
    """From Linux's /proc, since `getrusage` would mix in the test runs that the program starts."""
    with contextlib.suppress(OSError):
        if peak := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return int(peak[1]) // 1024
    return 0


def _stop_group(process: subprocess.Popen[bytes]) -> None:
    for stop in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, stop)
            process.wait(GRACE_SECONDS)
