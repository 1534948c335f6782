"""Runs the project's linters, type checkers and formatters on a tree, contained as tests are."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from bot.core.errors import BotError
from bot.core.text import decode, one_line, split
from bot.index.files import own_files
from bot.languages.checker import Checker, Finding, Formatter, Printed
from bot.languages.registry import language_of
from bot.verify.runs import TreeRunner

MAX_NAMED_FILES = 200


class ToolFailed(BotError):
    """A tool did not run to its end, so its silence means nothing."""


@dataclass(frozen=True)
class Check:
    folder: str
    checker: Checker
    command: str


class Inspector:
    def __init__(self, runs: TreeRunner, commands: Sequence[str]) -> None:
        self._runs = runs
        self._project, self._containment = runs.project, runs.containment
        self._given = [Check("", Checker(_program(command)), command) for command in commands]
        self._commands: dict[tuple[str, Checker], str | None] = {}
        self._findings: dict[tuple[Check, str], list[Finding]] = {}

    @cached_property
    def _files(self) -> set[str]:
        return set(self._project.files)

    def checks(self, paths: Sequence[str], *, is_everything: bool = False) -> list[Check]:
        """For each file, the tools of the nearest folder above it that is set up for them."""
        files: dict[Check, list[str]] = {}
        nearest = cache(self._nearest)
        for path in paths:
            for checker in language.checkers if (language := language_of(path)) else ():
                if check := nearest(checker, path.rpartition("/")[0]):
                    files.setdefault(check, []).append(f"./{path.removeprefix(check.folder)}")
        for check, named in list(files.items()):
            if check.checker.takes_files:
                arguments = ["."] if is_everything or len(named) > MAX_NAMED_FILES else sorted(set(named))
                files[replace(check, command=f"{check.command} {shlex.join(arguments)}")] = files.pop(check)
        return [*files, *self._given]

    def _nearest(self, checker: Checker, start: str) -> Check | None:
        for parent in (PurePosixPath(start), *PurePosixPath(start).parents):
            folder = f"{parent}/" if parent.name else ""
            if (folder, checker) not in self._commands:
                has_manifest = any(folder + name in self._files for name in checker.manifests)
                self._commands[folder, checker] = (
                    checker.detect(self._project.package(folder)) if has_manifest else None
                )
            if command := self._commands[folder, checker]:
                return Check(folder, checker, command)
        return None

    def findings(self, checks: Sequence[Check], tree: str) -> list[Finding]:
        """In the project's own files. Raises `ToolFailed`."""
        for check in checks:
            if (check, tree) not in self._findings:
                self._findings[check, tree] = self._run(check, tree)
        found: Counter[Finding] = Counter()
        for check in checks:  # a tool that runs in a folder and in one below it reports some things twice
            found |= Counter(self._findings[check, tree])
        return list(found.elements())

    def _run(self, check: Check, tree: str) -> list[Finding]:
        root, file = self._containment.root, self._containment.reports / "findings"

        def inside(path: str) -> str:
            return os.path.relpath(root / check.folder / path, root)

        def content(path: str) -> bytes:
            return _read(self._containment.scratch.root / inside(path)) if inside(path) in self._files else b""

        finished = self._runs.run_tool(check.folder, f"{{ {check.command}\n}} >{shlex.quote(str(file))}", tree)
        text = _read(file).decode("utf-8", "replace")
        try:
            printed = Printed(text, finished.output, content)
            found = [replace(finding, path=inside(finding.path)) for finding in check.checker.read(printed)]
        except (ValueError, KeyError, TypeError):
            found = None
        if found is None or finished.exceeded or (finished.code and not found):
            said = finished.exceeded or one_line(self._project.redactor.hidden(finished.output + text)[:300], 300)
            raise ToolFailed(f"{check.checker.name} does not run: {said}", f"Try `{check.command}` yourself.")
        return list(self._with_code(found, tree))

    def _with_code(self, findings: Sequence[Finding], tree: str) -> Iterator[Finding]:
        repo = self._project.repo
        paths = own_files(repo, dict.fromkeys(f.path for f in findings if not f.path.startswith("../")))
        files = repo.read_all(tree, paths) if paths else {}
        lines = {path: split(decode(data)) for path, data in files.items() if data is not None}
        for finding in findings:
            if finding.path in lines:
                code = "".join(lines[finding.path][finding.line - 1 : finding.line]).strip()
                yield replace(finding, code=code, message=self._project.redactor.hidden(finding.message))

    def formatter(self, path: str) -> tuple[Formatter, bool] | None:
        """The one for a file, and whether the project is known to use it."""
        formatters = language.formatters if (language := language_of(path)) else ()
        package = self._project.package(self._project.folder_of(path))
        if chosen := next((formatter for formatter in formatters if formatter.is_chosen(package)), None):
            return chosen, True
        return next(((formatter, False) for formatter in formatters if formatter.is_possible(package)), None)

    def formatted(self, formatter: Formatter, paths: Sequence[str], tree: str) -> dict[str, str]:
        """Nothing if the formatter does not run."""
        folder, reports = self._project.folder_of(paths[0]), self._containment.reports
        named = [f"./{os.path.relpath(path, folder or '.')}" for path in paths]
        copies = (shlex.join(["cp", name, str(reports / f"formatted-{n}")]) for n, name in enumerate(named))
        if self._runs.run_tool(folder, " && ".join([f"{formatter.command} {shlex.join(named)}", *copies]), tree).code:
            return {}
        return {path: decode(_read(reports / f"formatted-{number}")) for number, path in enumerate(paths)}


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() and not file.is_symlink() else b""


def _program(command: str) -> str:
    """What to call a tool: the first word of its command that is no launcher."""
    names = (PurePosixPath(word).name for word in command.split() if not word.startswith("-") and "=" not in word)
    launchers = ("python", "python3", "npx", "uv", "uvx", "poetry", "run", "sh", "bash", "node")
    return next((name for name in names if name not in launchers), "check")
