"""ruff, mypy, and Python's formatters."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping

from bot.languages.checker import Checker, Finding, Formatter, Position, Printed, Replacement
from bot.languages.runner import Package

_HOOKS = ".pre-commit-config.yaml"
_SCRIPTS = ("pyproject.toml", "tox.ini", "Makefile", _HOOKS)


class Ruff(Checker):
    def detect(self, package: Package) -> str | None:
        is_configured = {"ruff.toml", ".ruff.toml"} & set(package.files) or package.mentions(
            _HOOKS, r"id: ruff\b(?!-f)"
        )
        if is_configured or package.mentions("pyproject.toml", r"\[tool\.ruff\b"):
            return "ruff check --output-format json --no-fix --no-fix-only --no-cache --force-exclude"
        return None

    def read(self, printed: Printed) -> Iterator[Finding]:
        for entry in json.loads(printed.text):
            fix = entry["fix"] or {}
            edits = fix["edits"] if fix.get("applicability") in ("safe", "unsafe") else ()
            yield Finding(
                self.name,
                entry["code"] or "",
                entry["filename"],
                entry["location"]["row"],
                entry["end_location"]["row"],
                entry["message"],
                tuple(Replacement(_at(e["location"]), _at(e["end_location"]), e["content"]) for e in edits),
                fix.get("applicability") == "safe",
            )


def _at(location: Mapping[str, int]) -> Position:
    return location["row"] - 1, location["column"] - 1


class Mypy(Checker):
    def detect(self, package: Package) -> str | None:
        configs = [name for name in self.manifests if package.mentions(name, r"\[(?:tool\.)?mypy\]")]
        if not configs:
            return None
        own_targets = r"(?ms)^\[(?:tool\.)?mypy\](?:(?!^\[).)*^(?:files|packages|modules) *="
        targets = [] if package.mentions(configs[0], own_targets) else _importable(package)
        return f'mypy --no-pretty --no-error-summary --cache-dir "$BOT_CACHE/mypy" {shlex.join(targets)}'


def _importable(package: Package) -> list[str]:
    """The top-level packages and modules. A bare `mypy .` stops at two scripts of one name."""
    found = (re.fullmatch(r"((?:src/)?\w+)(?:/__init__\.py|(\.py))", path) for path in package.files)
    targets = [match[1] + (match[2] or "") for match in found if match and match[1] not in ("setup", "noxfile")]
    return [target for target in targets if target not in ("tests", "test")] or ["."]


CHECKERS = (
    Ruff("ruff", ("pyproject.toml", "ruff.toml", ".ruff.toml", _HOOKS), takes_files=True),
    Mypy("mypy", ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")),
)
FORMATTERS = (
    Formatter("black -q", r"\[tool\.black\]|id: black\b", _SCRIPTS),
    Formatter(
        "ruff format -q --no-cache --force-exclude",
        r"\[(?:tool\.ruff\.)?format\]|ruff[- ]format",
        (*_SCRIPTS, "*ruff.toml"),
        possible=r"\bruff\b",
        gently="--config 'format.quote-style = \"preserve\"'",
    ),
)
