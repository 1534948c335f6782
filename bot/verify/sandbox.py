"""The sandbox: no network, no writing outside the checkout and a temporary folder, and an empty home."""

import os
import pwd
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bot.core.errors import BotError

_ISOLATE = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
_SYSTEM = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
# Parts of the home folder that hold toolchains and no credentials.
_TOOLCHAINS = (
    ".pyenv .local/lib .local/share/uv/python .local/share/mise .asdf .nvm .volta .rbenv .gem .sdkman/candidates "
    ".rustup .cargo/bin .cargo/registry .cargo/git .m2/repository go/pkg/mod .nuget/packages .nix-profile"
)
_SIGNS = re.compile(
    r"Read-only file system|EROFS|Network is unreachable|ENETUNREACH|name resolution|EAI_AGAIN"
    r"|Name or service not known|Connection refused|ECONNREFUSED",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SandboxPolicy:
    """What a command may reach besides the system's files. Each mapping goes from a place to what is found there."""

    cwd: Path
    readable: Sequence[Path]
    writable: Mapping[Path, Path]
    read_only: Mapping[Path, Path]
    emptied: Sequence[Path]
    temporary: Path  # a folder for the sandbox's own use


class Sandbox(Protocol):
    def wrap(self, command: Sequence[str], policy: SandboxPolicy) -> list[str]:
        """The command that runs `command` within the policy, and without a network."""

    def failed_to_start(self, output: str) -> bool: ...


@dataclass(frozen=True)
class Bubblewrap:
    program: str

    def failed_to_start(self, output: str) -> bool:
        return output.startswith("bwrap: ")

    def wrap(self, command: Sequence[str], policy: SandboxPolicy) -> list[str]:
        hidden = _hidden_folders()
        places: dict[Path, list[str]] = {}
        for index, folder in enumerate(hidden):
            (stand_in := policy.temporary / str(index)).mkdir(parents=True)
            places[folder] = ["--bind", str(stand_in)]
        revealed = {Path(os.path.abspath(path)) for path in policy.readable}
        revealed |= {home / name for home in _homes() for name in _TOOLCHAINS.split()}
        revealed |= {path.resolve() for path in revealed}
        covered = list(policy.writable)
        for path in sorted(revealed):
            is_hidden = any(path.is_relative_to(folder) for folder in hidden)
            is_too_wide = any(folder.is_relative_to(path) for folder in hidden)
            if is_hidden and not is_too_wide and path.exists() and not any(map(path.is_relative_to, covered)):
                places[path] = ["--ro-bind", str(path)]
                covered.append(path)
        for option, mounts in (("--ro-bind", policy.read_only), ("--bind", policy.writable)):
            places |= {place: [option, str(source)] for place, source in mounts.items()}
        places |= {place: ["--tmpfs"] for place in policy.emptied}
        options = [word for place in sorted(places) for word in (*places[place], str(place))]
        return [self.program, *_ISOLATE, *_SYSTEM, *options, "--chdir", str(policy.cwd), "--", *command]


def _homes() -> set[Path]:
    homes = {Path.home(), *(Path(entry.pw_dir) for entry in pwd.getpwall() if entry.pw_uid == os.getuid())}
    return {home.resolve() for home in homes}


def _hidden_folders() -> list[Path]:
    """The folders that tests see as empty. /run holds agents' sockets, and a runner's temporary folder its token."""
    named = (os.environ.get(name) for name in ("RUNNER_TEMP", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"))
    folders = {Path(name).resolve() for name in ("/tmp", "/var/tmp", "/run", "/home", *named) if name} | _homes()
    return sorted(folder for folder in folders if folder.is_dir() and folder != Path("/"))


def toolchain_paths(env: Mapping[str, str], command: str) -> list[Path]:
    """The folders on PATH and in toolchain variables, and what a command names, each with its installation."""
    folders = [Path(entry) for entry in os.get_exec_path(env) if os.path.isabs(entry)]
    named = [Path(word) for word in re.findall(r"(?<![\w./$}])/[^\s'\";&|<>()]+", command)]
    named += [path.resolve() for path in named]  # a virtual environment's Python links to its installation
    variables = ("GOROOT", "GOMODCACHE", "JAVA_HOME", "RUSTUP_HOME", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH")
    listed = [Path(entry) for name in variables for entry in env.get(name, "").split(os.pathsep) if entry]
    stores = {"GOPATH": ["pkg/mod"], "CARGO_HOME": ["registry", "git"]}  # the rest of CARGO_HOME holds tokens
    listed += [Path(env[name], part) for name, parts in stores.items() if env.get(name) for part in parts]
    prefixes = [folder.parent for folder in [*folders, *(path.parent for path in named)] if folder.name == "bin"]
    installations = [prefix for prefix in prefixes if (prefix / "lib").is_dir() and prefix.name != ".local"]
    return [*folders, *named, *listed, *installations]


def find_sandbox(mode: str) -> tuple[Sandbox | None, str]:
    """The sandbox, or why there is none."""
    if mode == "off":
        return None, "it is turned off"
    if not (program := shutil.which("bwrap")):
        reason = "bubblewrap is not installed"
    else:
        trial = subprocess.run([program, *_ISOLATE, *_SYSTEM, "true"], capture_output=True, text=True)
        if trial.returncode == 0:
            return Bubblewrap(program), ""
        reason = f"bubblewrap does not work here ({trial.stderr.strip()})"
    if mode == "require":
        raise BotError(f"the sandbox is required, but {reason}", "Install bubblewrap, or set sandbox to off.")
    return None, reason


def sandbox_advice(failure: str, root: Path) -> str:
    """What to set, if a failure looks like the sandbox's doing. Finding out for sure would mean leaving it."""
    if sign := _SIGNS.search(failure):
        return f"the sandbox may be the cause (`{sign[0]}`): to use the network or write elsewhere, set --sandbox off"
    for name in re.findall(r"(?:No such file or directory|ENOENT)[^\n]*?'(/[^'\n]+)'", failure):
        if os.path.exists(name) and not Path(name).is_relative_to(root):
            return f"the sandbox hides {name}: add it to test_reads, or set --sandbox off"
    return ""
