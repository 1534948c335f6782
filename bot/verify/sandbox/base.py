"""What a sandbox is asked for, and what every back end hides and reveals."""

import os
import pwd
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

OWN_SERVERS = 0  # as a port: those that the system picks for servers which the tests start
HELPERS = Path(__file__).with_name("helpers")
# Parts of the home folder that hold toolchains and no credentials.
_TOOLCHAINS = """
    .pyenv .local/lib .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx .local/share/mise .asdf
    .nvm .volta .yarn/berry/cache .cache/node/corepack .rbenv .gem .sdkman/candidates .rustup .cargo/bin .cargo/registry
    .cargo/git .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .gradle/jdks go/pkg/mod .nuget/packages
    .nix-profile Library/Python Library/Java Library/pnpm
"""
TOOLCHAINS = _TOOLCHAINS.split()
# /run holds agents' sockets, and on macOS /var/folders holds each user's temporary files.
_PRIVATE = ("/tmp", "/var/tmp", "/run", "/home", "/Users", "/Volumes", "/var/folders")


@dataclass(frozen=True)
class SandboxPolicy:
    """What a command may reach besides the system's files.

    Each mapping goes from a place to what is found there. The two differ only for a back end that mounts.
    """

    cwd: Path
    temporary: Path  # a folder for the sandbox's own use
    writable: Mapping[Path, Path]
    readable: Sequence[Path] = ()
    read_only: Mapping[Path, Path] = field(default_factory=dict)
    withheld: Sequence[Path] = ()  # files and folders that would otherwise be readable
    ports: Sequence[int] = ()  # on the machine's loopback


class Sandbox(Protocol):
    name: str
    mounts: bool  # it can show a folder in another place

    def wrap(self, command: Sequence[str], policy: SandboxPolicy) -> list[str]:
        """The command that runs `command` within the policy."""

    def failed_to_start(self, output: str) -> bool: ...


def helper(name: str) -> list[str]:
    """The command for one of the scripts that set a sandbox up. The project's PYTHONPATH does not affect it."""
    return [sys.executable, "-I", str(HELPERS / name)]


def homes() -> set[Path]:
    found = {Path.home(), *(Path(entry.pw_dir) for entry in pwd.getpwall() if entry.pw_uid == os.getuid())}
    return {home.resolve() for home in found}


def hidden_folders() -> list[Path]:
    """The folders whose contents tests do not see. A runner's temporary folder holds its token."""
    named = (os.environ.get(name) for name in ("RUNNER_TEMP", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"))
    folders = {Path(name).resolve() for name in (*_PRIVATE, *named) if name} | homes()
    return sorted(folder for folder in folders if folder.is_dir() and folder != Path("/"))


def revealed_paths(readable: Collection[Path], hidden: Collection[Path]) -> list[Path]:
    """The toolchains and readable paths that lie in hidden folders, less any that would expose a whole one."""
    paths = {Path(os.path.abspath(path)) for path in readable}
    paths |= {home / name for home in homes() for name in TOOLCHAINS}
    paths |= {path.resolve() for path in paths}
    inside = (path for path in sorted(paths) if any(map(path.is_relative_to, hidden)) and os.path.exists(path))
    return [path for path in inside if not any(folder.is_relative_to(path.resolve()) for folder in hidden)]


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
