"""The sandbox from Linux namespaces. It has a network and a file tree of its own."""

import sys
from collections.abc import Sequence
from pathlib import Path

from bot.verify.sandbox.base import HELPERS, OWN_SERVERS, SandboxPolicy, helper, hidden_folders, revealed_paths

_ISOLATE = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
_SYSTEM = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")


class Bubblewrap:
    name, mounts = "bubblewrap", True

    def __init__(self, program: str) -> None:
        self._program = program

    def failed_to_start(self, output: str) -> bool:
        return output.startswith("bwrap: ")

    def wrap(self, command: Sequence[str], policy: SandboxPolicy) -> list[str]:
        ports = ",".join(str(port) for port in policy.ports if port != OWN_SERVERS)
        outside, inside = ([*helper("relay.py"), side, ports] if ports else [] for side in ("connect", "listen"))
        own_python = [HELPERS, Path(sys.prefix), Path(sys.base_prefix)] if ports else []
        options = _mounts(policy, [*policy.readable, *own_python])
        sandbox = [self._program, *_ISOLATE, *_SYSTEM, *options, "--chdir", str(policy.cwd), "--"]
        return [*outside, *sandbox, *inside, *command]


def _mounts(policy: SandboxPolicy, readable: Sequence[Path]) -> list[str]:
    hidden, covered = hidden_folders(), list(policy.writable)
    places: dict[Path, list[str]] = {}
    for index, folder in enumerate(hidden):
        (stand_in := policy.temporary / str(index)).mkdir(parents=True, exist_ok=True)
        places[folder] = ["--bind", str(stand_in)]
    for path in revealed_paths(readable, hidden):
        if not any(map(path.is_relative_to, covered)):
            places[path] = ["--ro-bind", str(path)]
            covered.append(path)
    places |= {place: ["--tmpfs"] if place.is_dir() else ["--ro-bind", "/dev/null"] for place in policy.withheld}
    for option, mounts in (("--ro-bind", policy.read_only), ("--bind", policy.writable)):
        places |= {place: [option, str(source)] for place, source in mounts.items()}
    return [word for place in sorted(places) for word in (*places[place], str(place))]
