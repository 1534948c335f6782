"""Which tests belong to a file, and which Python."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath

from bot.core.paths import is_below
from bot.core.settings import Settings
from bot.git.repo import Repo
from bot.index.files import own_files, source_in
from bot.languages.base import Codebase
from bot.languages.javascript.npm import spelled_out
from bot.languages.make import Make
from bot.languages.python.interpreter import Interpreter, find_interpreter
from bot.languages.python.runners import Pytest
from bot.languages.registry import LANGUAGES, language_of
from bot.languages.runner import Package, Runner
from bot.verify.dependents import dependent_files
from bot.verify.environment import passed_variables, test_environment
from bot.verify.redaction import Redactor

_PYTEST, _MAKE = Pytest(), Make()
RUNNERS = (*dict.fromkeys(runner for language in LANGUAGES for runner in language.runners), _MAKE)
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
        self.passed = passed_variables(settings.pass_env)
        self.redactor = Redactor(self.passed)
        self._test_cmd = settings.test_cmd
        self._interpreters: dict[str, Interpreter | None] = {}
        self._dependents: dict[str, list[str]] = {}
        self._suites: dict[tuple[str, str], Suite | None] = {}
        self._sources: dict[tuple[str, ...], list[str]] = {}

    @cached_property
    def files(self) -> list[str]:
        """Sorted, so that each folder's are together."""
        return sorted(self.repo.files())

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

    def suites(self, path: str) -> list[Suite]:
        """A file's own suite, and those of the packages that depend on its package."""
        if path not in self._dependents:
            self._dependents[path] = [] if self._test_cmd else dependent_files(self.repo.root, self.files, path)
        return list(filter(None, map(self.suite, [path, *self._dependents[path]])))

    def files_below(self, paths: Sequence[str] = ()) -> list[str]:
        """The project's own source files in some files and folders, or all."""
        if (key := tuple(paths)) not in self._sources:
            sources = (file for file in self.files if is_below(file, paths) and language_of(file))
            self._sources[key] = own_files(self.repo, sources)
        return self._sources[key]

    def suites_below(self, paths: Sequence[str] = ()) -> list[Suite]:
        samples = {(path.rpartition("/")[0], language_of(path)): path for path in self.files_below(paths)}
        return list(dict.fromkeys(filter(None, map(self.suite, samples.values()))))

    def _given(self, language: str) -> Suite:
        commands = (spelled_out(self._test_cmd, self.repo.root), self._test_cmd)
        runners = sorted(RUNNERS, key=lambda runner: language not in runner.languages)
        known = ((command, runner) for runner in runners for command in commands if runner.recognises(command))
        return _suite("", *next(known, (self._test_cmd, _BY_EXIT_CODE)), language)

    def _detect(self, folder: str, language: str) -> Suite | None:
        package = self.package(folder)
        for runner in RUNNERS:
            fits = not language or not runner.languages or language in runner.languages
            if fits and (command := runner.detect(package)):
                return _suite(folder, command, runner, language)
        return None

    def package(self, folder: str) -> Package:
        root = self.repo.root
        first, end = (
            bisect(self.files, folder, key=lambda path: path[: len(folder)]) for bisect in (bisect_left, bisect_right)
        )
        files = [path.removeprefix(folder) for path in self.files[first:end]]
        above = [parent for parent in (root / folder).parents if parent.is_relative_to(root)]
        return Package(root / folder, files, not folder, partial(self.interpreter, folder), above)

    def folder_of(self, path: str) -> str:
        """The folder of the package whose tests cover a file."""
        return suite.folder if (suite := self.suite(path)) else ""

    def codebase(self, tree: str, path: str) -> Codebase:
        """The project as one of its files sees it."""
        read = partial(source_in, self.repo, tree)
        return Codebase(self.files, read, lambda: self.interpreter(self.folder_of(path)), self.env)
