"""Picks the first sandbox that proves itself, and says what to set when one gets in the tests' way."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bot.core.errors import BotError
from bot.core.text import one_line
from bot.verify.sandbox.base import Sandbox, SandboxPolicy
from bot.verify.sandbox.bubblewrap import Bubblewrap
from bot.verify.sandbox.nono import Nono

_TRIAL = 'echo >inside; { echo >"$0"; } 2>/dev/null; true'
_NO_CONNECTION = re.compile(
    r"Connection refused|ECONNREFUSED|(?:connect|listen|bind)\w*:? (?:EACCES|EPERM|permission denied)"
    r"|(?:connect|bind)(?s:.{0,400}?)(?:Permission denied|Operation not permitted)(?!: ['\"])",
    re.IGNORECASE,
)
_NO_ACCESS = re.compile(
    r"Read-only file system|EROFS|Network is unreachable|ENETUNREACH|name resolution|EAI_AGAIN"
    r"|Name or service not known|Permission denied|Operation not permitted|EACCES|EPERM",
    re.IGNORECASE,
)
_NOT_FOUND = re.compile(r"(?i)(?:No such file or directory|ENOENT|Permission denied|not permitted)[^\n]*?'(/[^'\n]+)'")


def find_sandbox(mode: str) -> tuple[Sandbox | None, str]:
    """The sandbox, or why there is none."""
    if mode == "off":
        return None, "it is turned off"
    program, reasons = shutil.which("bwrap"), []
    candidates: dict[str, Sandbox | None] = {} if sys.platform == "darwin" else {Bubblewrap.name: None}
    candidates |= {Bubblewrap.name: Bubblewrap(program)} if program else {}
    candidates["nono-py"] = Nono() if importlib.util.find_spec("nono_py") else None
    for name, sandbox in candidates.items():
        if sandbox and not (flaw := _flaw(sandbox)):
            return sandbox, ""
        reasons.append(f"{sandbox.name} does not work here ({flaw})" if sandbox else f"{name} is not installed")
    reason = ", and ".join(reasons)
    if mode == "require":
        raise BotError(f"the sandbox is required, but {reason}", "Install bubblewrap, or set sandbox to off.")
    return None, reason


def _flaw(sandbox: Sandbox) -> str:
    """Tries a write inside, which must work, and one outside, which must not arrive."""
    with tempfile.TemporaryDirectory() as name:
        inside, outside, temporary = (Path(name).resolve() / part for part in ("inside", "outside", "temporary"))
        inside.mkdir()
        command = sandbox.wrap(
            ["/bin/sh", "-c", _TRIAL, str(outside)], SandboxPolicy(inside, temporary, {inside: inside})
        )
        trial = subprocess.run(command, cwd=inside, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if trial.returncode or not (inside / "inside").exists():
            return one_line(trial.stderr.strip().rpartition("\n")[2], 200) or "a write inside it failed"
        return "it let a write out" if outside.exists() else ""


def sandbox_advice(failure: str, root: Path, stand_ins: Path) -> str:
    """What to set, if a failure looks like the sandbox's doing. Finding out for sure would mean leaving it."""
    if _NO_CONNECTION.search(failure):
        ports = "name the port in test_ports (0 for a server that the tests start), or set --sandbox off"
        return f"the sandbox may have refused a connection: {ports}"
    for name in _NOT_FOUND.findall(failure.replace(str(stand_ins / "home"), str(Path.home()))):
        if os.path.exists(name) and not Path(name).is_relative_to(root):
            return f"the sandbox hides or protects {name}: add it to test_reads, or set --sandbox off"
    if sign := _NO_ACCESS.search(failure):
        return f"the sandbox may be the cause (`{sign[0]}`): to use the network or write elsewhere, set --sandbox off"
    return ""
