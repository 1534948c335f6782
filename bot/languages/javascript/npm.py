"""The scripts of a package.json."""

import json
import re
from pathlib import Path
from typing import Any

from bot.core.errors import BotError
from bot.languages.shell import chained

_RUNS_SCRIPT = re.compile(r"(?:npm (?:run(?:-script)? |(?=test$))|(?:pnpm|yarn)(?: run)? |node --run )([\w:.-]+)")
_NEEDS_MANAGER = re.compile(r"^(?:cd|export) |\$\{?npm_")
_LINTER = re.compile(r"(?:npx )?(?:eslint|prettier|xo|standard|biome|oxlint|stylelint|tsd|tsc .*--noEmit)\b")
MAX_DEPTH = 8


def manifest(folder: Path, section: str) -> dict[str, Any]:
    file = folder / "package.json"
    try:
        content = json.loads(file.read_bytes()) if file.is_file() else {}
    except ValueError as error:
        raise BotError(f"{file} is not valid JSON: {error}", "Correct it and run again.") from error
    found = content.get(section) if isinstance(content, dict) else None
    return found if isinstance(found, dict) else {}


def spelled_out(command: str, folder: Path) -> str:
    """`npm test` as the commands that it comes to, so that the runner among them can be asked for results.

    Linters go last. They object to a stub and to the probe, and would keep the tests from saying anything.
    """
    if not re.search(r"\b(?:npm|pnpm|yarn|node --run) ", command) or uses_plug_and_play(folder):
        return command
    steps = _steps(command, manifest(folder, "scripts"), MAX_DEPTH)
    return " && ".join(sorted(steps, key=lambda step: bool(_LINTER.match(step)))) if steps else command


def uses_plug_and_play(folder: Path) -> bool:
    """Without node_modules, only Yarn can start a package's programs."""
    return any((place / ".pnp.cjs").exists() for place in (folder, *folder.parents))


def _steps(command: str, scripts: dict[str, Any], depth: int) -> list[str] | None:
    parts = chained(command)
    if parts is None or not depth or any(_NEEDS_MANAGER.search(part) for part in parts):
        return None
    steps = []
    for part in parts:
        call = _RUNS_SCRIPT.fullmatch(part)
        names = [f"{stage}{call[1]}" for stage in ("pre", "", "post")] if call and call[1] in scripts else []
        inner = " && ".join(str(scripts[name]) for name in names if scripts.get(name))
        steps += (_steps(inner, scripts, depth - 1) if inner else None) or [part]
    return steps
