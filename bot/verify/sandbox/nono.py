"""The sandbox from Landlock on Linux and Seatbelt on macOS, through nono-py. Neither can mount a folder."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from bot.verify.sandbox.base import OWN_SERVERS, TOOLCHAINS, SandboxPolicy, helper, hidden_folders, revealed_paths

_DEVICES = ("null", "zero", "full", "random", "urandom", "ptmx", "pts", "shm", "dtracehelper")
_IS_MAC = sys.platform == "darwin"


class Nono:
    name, mounts = "Seatbelt" if _IS_MAC else "Landlock", False

    def failed_to_start(self, output: str) -> bool:
        return output.startswith("nono: ")

    def wrap(self, command: Sequence[str], policy: SandboxPolicy) -> list[str]:
        hidden = [*hidden_folders(), *policy.withheld, Path("/dev")]
        revealed = revealed_paths([*policy.readable, *policy.read_only], hidden)
        home, temporary = _stand_in_home(policy.temporary / "home", policy.readable), policy.temporary / "t"
        temporary.mkdir(exist_ok=True)
        devices = [Path("/dev", name) for name in (*_DEVICES, *["fd"] * _IS_MAC)]
        ports = set(policy.ports) - {OWN_SERVERS}
        if OWN_SERVERS in policy.ports and not _IS_MAC:
            first, last = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
            ports |= {OWN_SERVERS, *range(first, last + 1)} - listening_ports()
        grants = {
            "read": [str(path) for path in (*_all_but(Path("/"), hidden), *revealed)],
            "write": [str(path) for path in (*policy.writable, home, temporary, *devices) if path.exists()],
            "ports": sorted(ports),
            "rules": seatbelt_rules(listening_ports() - ports, policy.temporary) if _IS_MAC else [],
            # Java ignores TMPDIR.
            "env": {
                "HOME": str(home),
                "TMPDIR": str(temporary),
                "JAVA_TOOL_OPTIONS": f'-Djava.io.tmpdir="{temporary}"',
            },
        }
        (file := policy.temporary / "grants.json").write_text(json.dumps(grants))
        return [*helper("confine.py"), str(file), *command]


def _all_but(path: Path, hidden: Collection[Path]) -> Iterator[Path]:
    """The fewest paths that cover everything except the hidden ones, since a grant has no exceptions."""
    if path in hidden or path.is_symlink():
        return
    if not any(folder.is_relative_to(path) for folder in hidden):
        yield path
        return
    with suppress(OSError):
        for entry in path.iterdir():
            yield from _all_but(entry, hidden)


def _stand_in_home(folder: Path, readable: Collection[Path]) -> Path:
    """A home folder for tools to write to, with links to what they may read in the real one."""
    real = Path.home()
    names = {*map(Path, TOOLCHAINS), *(path.relative_to(real) for path in readable if real in path.parents)}
    folder.mkdir(parents=True, exist_ok=True)
    for name in sorted(names):
        link = folder / name
        if os.path.exists(real / name) and not os.path.lexists(link) and link.parent.resolve().is_relative_to(folder):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(real / name)
    return folder


def seatbelt_rules(closed_ports: Collection[int], temporary: Path) -> list[str]:
    """What test runners need beyond nono's profile: file metadata, semaphores and servers of their own."""
    inside = f"(subpath {json.dumps(str(temporary), ensure_ascii=False)})"
    return [
        "(allow file-read-metadata)",
        "(allow ipc-posix-sem*)",
        "(allow system-socket)",
        f'(allow network-bind network-inbound (local ip "localhost:*") {inside})',
        f'(allow network-outbound (remote tcp "localhost:*") {inside})',
        *(f'(deny network-outbound (remote tcp "localhost:{port}"))' for port in sorted(closed_ports)),
    ]


def listening_ports() -> set[int]:
    """The TCP ports on which something on this machine listens. psutil would need root for that on macOS."""
    if _IS_MAC:
        table = subprocess.run(["/usr/sbin/netstat", "-anp", "tcp"], capture_output=True, text=True).stdout
        return set(map(int, re.findall(r"\.(\d+)\s+\S+\s+LISTEN", table)))
    table = "".join(file.read_text() for file in Path("/proc/net").glob("tcp*"))
    return {int(port, 16) for port in re.findall(r":([0-9A-F]{4}) 0+:0000 0A ", table)}
