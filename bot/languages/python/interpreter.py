"""The project's own Python, which is seldom the bot's."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

DRIVERS = Path(__file__).with_name("drivers")
_DESCRIBE = """
import sys
del sys.path[0]
import importlib.util
has_pytest = bool(importlib.util.find_spec("pytest"))
print(sys.executable, has_pytest, sys.prefix, sys.base_prefix, *sys.path, sep="\\0", end="")
"""


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    has_pytest: bool
    paths: tuple[Path, ...]  # its installation and its import path

    def environment(self, root: Path, folder: str, checkout: Path, env: Mapping[str, str]) -> dict[str, str]:
        """Makes Python import from `checkout`, also where an editable install points at the user's `root`."""
        installed = [path for path in self.paths[2:] if not path.is_relative_to(self.paths[0])]
        layouts = [root / folder / name for name in ("src", "lib", "")]
        own = [path for path in layouts if path.is_dir() and not (path / "__init__.py").exists()]
        own = [path for path in installed if path.is_relative_to(root)] + own
        paths = [*dict.fromkeys(str(checkout / path.relative_to(root)) for path in own), str(DRIVERS)]
        return {
            "PYTHONPATH": os.pathsep.join([*paths, *filter(None, [env.get("PYTHONPATH")])]),
            "PATH": os.pathsep.join([str(self.executable.parent), *os.get_exec_path(env)]),
        }


def find_interpreter(folder: Path, root: Path, env: Mapping[str, str]) -> Interpreter | None:
    for candidate in _candidates(folder, root, env):
        if output := _output([candidate, "-c", _DESCRIBE], folder, env):
            executable, has_pytest, *paths = output.split("\0")
            return Interpreter(Path(executable), has_pytest == "True", tuple(Path(path) for path in paths))
    return None


def _candidates(folder: Path, root: Path, env: Mapping[str, str]) -> Iterator[str]:
    """The project's virtual environment (uv's is one), poetry's, the active one, tox's, then any on PATH."""
    names = [name for name in (os.environ.get("UV_PROJECT_ENVIRONMENT"), ".venv", "venv", "env") if name]
    for place in (place for place in (folder, *folder.parents) if place.is_relative_to(root)):
        yield from (str(place / name / "bin/python") for name in names if (place / name / "pyvenv.cfg").exists())
        if (place / "poetry.lock").exists():
            asked = _output(["poetry", "env", "info", "--executable"], place, {**os.environ, **env})
            yield from asked.strip().splitlines()[-1:]
    if "VIRTUAL_ENV" in env:
        yield os.path.join(env["VIRTUAL_ENV"], "bin/python")
    prepared = sorted(folder.glob(".tox/*/lib/python*/site-packages/pytest"), reverse=True)
    yield from (str(package.parents[3] / "bin/python") for package in prepared)
    for entry in os.get_exec_path(env):
        yield from filter(None, (shutil.which(name, path=entry) for name in ("python3", "python")))


def _output(command: list[str], folder: Path, env: Mapping[str, str]) -> str:
    try:
        done = subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout) if done.returncode == 0 else ""


def absent_imports(interpreter: Interpreter, names: list[str], env: Mapping[str, str]) -> list[str]:
    return _output([str(interpreter.executable), str(DRIVERS / "bot_imports.py"), *names], DRIVERS, env).split()
