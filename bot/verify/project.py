"""Which tests belong to a file, and which Python."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from bot.config import Settings
from bot.git.repo import Repo
from bot.syntax.languages import language_of
from bot.text import decode, words
from bot.verify.environment import test_environment
from bot.verify.interpreter import DRIVERS, Interpreter, absent_imports, find_interpreter
from bot.verify.runners.base import Package, Runner
from bot.verify.runners.cargo import Cargo
from bot.verify.runners.go import Go
from bot.verify.runners.javascript import Jest, NodeTest, Script, Vitest
from bot.verify.runners.make import Make
from bot.verify.runners.maven import Maven
from bot.verify.runners.npm import spelled_out
from bot.verify.runners.python import Pytest, Unittest

_PYTEST, _MAKE = Pytest(), Make()
RUNNERS = (_PYTEST, Unittest(), Vitest(), Jest(), NodeTest(), Script(), Go(), Cargo(), Maven(), _MAKE)
_BY_EXIT_CODE = Runner()


@dataclass(frozen=True)
class Suite:
    folder: str  # relative to the root: "" or ending in a slash
    command: str
    runner: Runner


def _suite(folder: str, command: str, runner: Runner, language: str) -> Suite:
    # A script or a make target may well start pytest, whose plugin needs no help from the command.
    may_be_pytest = language == "python" and runner in (_MAKE, _BY_EXIT_CODE)
    return Suite(folder, command, _PYTEST if may_be_pytest else runner)


class Project:
    def __init__(self, repo: Repo, settings: Settings) -> None:
        self.repo = repo
        self.env = test_environment(settings.pass_env)
        self._test_cmd = settings.test_cmd
        self._interpreters: dict[str, Interpreter | None] = {}
        self._suites: dict[tuple[str, str], Suite | None] = {}

    @cached_property
    def files(self) -> list[str]:
        return self.repo.files()

    def interpreter(self, folder: str) -> Interpreter | None:
        if folder not in self._interpreters:
            self._interpreters[folder] = find_interpreter(self.repo.root / folder, self.repo.root, self.env)
        return self._interpreters[folder]

    def suite(self, path: str) -> Suite | None:
        """The given command, or that of the nearest package above a file that has tests in its language."""
        language = row.name if (row := language_of(path)) else ""
        if self._test_cmd:
            return self._given(language)
        for parent in PurePosixPath(path).parents:
            key = (f"{parent}/" if parent.name else "", language)
            if key not in self._suites:
                self._suites[key] = self._detect(*key)
            if self._suites[key]:
                return self._suites[key]
        return None

    def _given(self, language: str) -> Suite:
        commands = (spelled_out(self._test_cmd, self.repo.root), self._test_cmd)
        runners = sorted(RUNNERS, key=lambda runner: language not in runner.languages)
        known = ((command, runner) for runner in runners for command in commands if runner.recognises(command))
        return _suite("", *next(known, (self._test_cmd, _BY_EXIT_CODE)), language)

    def _detect(self, folder: str, language: str) -> Suite | None:
        root = self.repo.root
        files = [path.removeprefix(folder) for path in self.files if path.startswith(folder)]
        above = [parent for parent in (root / folder).parents if parent.is_relative_to(root)]
        package = Package(root / folder, files, not folder, partial(self.interpreter, folder), above)
        for runner in RUNNERS:
            fits = not language or not runner.languages or language in runner.languages
            if fits and (command := runner.detect(package)):
                return _suite(folder, command, runner, language)
        return None

    def python_env(self, folder: str, checkout: Path) -> dict[str, str]:
        """Makes Python import from `checkout`, also where an editable install points at the user's files."""
        root, interpreter = self.repo.root, self.interpreter(folder)
        if not interpreter:
            return {}
        installed = [path for path in interpreter.paths[2:] if not path.is_relative_to(interpreter.paths[0])]
        layouts = [root / folder / name for name in ("src", "lib", "")]
        own = [path for path in layouts if path.is_dir() and not (path / "__init__.py").exists()]
        own = [path for path in installed if path.is_relative_to(root)] + own
        paths = [*dict.fromkeys(str(checkout / path.relative_to(root)) for path in own), str(DRIVERS)]
        return {
            "PYTHONPATH": os.pathsep.join([*paths, *filter(None, [self.env.get("PYTHONPATH")])]),
            "PATH": os.pathsep.join([str(interpreter.executable.parent), *os.get_exec_path(self.env)]),
        }

    def module_file(self, importer: str, dotted: str) -> str | None:
        """The repository's file for a Python module, as one file would import it."""
        name = dotted.lstrip(".")
        stem = name.replace(".", "/")
        if level := len(dotted) - len(name):
            base = PurePosixPath(importer, *[".."] * level)
            options = [os.path.normpath(base / f"{stem}.py"), os.path.normpath(base / stem / "__init__.py")]
            return next((path for path in options if path in self.files), None)
        endings = (f"/{stem}.py", f"/{stem}/__init__.py")
        return min((path for path in self.files if f"/{path}".endswith(endings)), key=len, default=None)

    def unresolved(self, tree: str, importer: str, imports: Sequence[str]) -> list[str]:
        """Which of some dotted Python names are neither in `tree` nor installed."""
        missing: list[str] = []
        foreign: list[str] = []
        for dotted in imports:
            module, name = re.sub(r"(?<=\w)\.\w+$|(?<=\.)\w+$", "", dotted), dotted.rpartition(".")[2]
            home = self.module_file(importer, module)
            if self.module_file(importer, dotted):
                continue
            if home:
                text = decode(self.repo.read(tree, home) or b"")
                if name not in words(text) and not re.search(r"import \*|__getattr__", text):
                    missing.append(dotted)
            else:
                (missing if dotted.startswith(".") else foreign).append(dotted)
        suite = self.suite(importer) if foreign else None
        if foreign and (interpreter := self.interpreter(suite.folder if suite else "")):
            missing += absent_imports(interpreter, foreign, self.env)
        return missing
