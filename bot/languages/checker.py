"""A linter, a type checker or a formatter. The base class reads any tool that prints `path:line: message`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bot.languages.runner import Package

Position = tuple[int, int]  # a line and a character in it, both from 0
_LINE = re.compile(r"(?m)^[ \t]*(?P<path>[^\n:]+?\.\w+)[:(](?P<line>\d{1,9})(?:[:,]\d+)*\)?(?::| -) *(?P<message>.+)")
_RULE = re.compile(r"^(?P<first>[A-Z]{1,4}\d{3,5}):? +| +[\[(](?P<last>[\w@/.-]+)[\])]$")
_SEVERITY = re.compile(r"(?i)^(?:error|warning):? +")


@dataclass(frozen=True, order=True)
class Replacement:
    start: Position
    end: Position
    text: str


@dataclass(frozen=True)
class Finding:
    tool: str
    rule: str
    path: str
    line: int  # from 1
    last_line: int
    message: str
    fix: tuple[Replacement, ...] = ()  # the tool's own
    is_safe: bool = False  # the tool says that its fix keeps behaviour
    code: str = ""  # the line, without its indentation

    @property
    def kind(self) -> tuple[str, str, str, str]:
        """What stays the same when lines move. Messages give line numbers and lengths."""
        return self.path, self.tool, self.rule, re.sub(r"\b\d+\b", "", self.message)

    @property
    def label(self) -> str:
        return f"{self.tool} {self.rule}".strip()

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message} ({self.label})"


@dataclass(frozen=True)
class Printed:
    """What a tool printed."""

    text: str
    errors: str  # on standard error
    content: Callable[[str], bytes]  # of a file, named as the tool names it

    def position(self, path: str, offset: int, encoding: str, width: int = 1) -> Position:
        """Of an offset in units of an encoding, each `width` bytes long."""
        data = self.content(path).decode("utf-8-sig", "replace").encode(encoding)[: offset * width]
        lines = re.split(r"\r\n|\r|\n", data.decode(encoding, "replace"))
        return len(lines) - 1, len(lines[-1])


@dataclass(frozen=True)
class Checker:
    name: str
    manifests: tuple[str, ...] = ()  # one of these files is in each folder that it may be set up for
    takes_files: bool = False  # it judges each file by itself, so it can be given only some

    def detect(self, package: Package) -> str | None:
        """The command, if the package is set up for the tool. $BOT_CACHE is a folder that is kept."""
        return None

    def read(self, printed: Printed) -> Iterator[Finding]:
        """Raises `ValueError`, `KeyError` or `TypeError` if the tool printed something else."""
        for match in _LINE.finditer(re.sub(r"\x1b\[[0-9;]*m", "", printed.text + printed.errors)):
            message, line = _SEVERITY.sub("", match["message"].strip()), max(1, int(match["line"]))
            if not message.startswith(("note:", "help:", "information:")):
                named = _RULE.search(message)
                rule = (named["first"] or named["last"]) if named else ""
                yield Finding(self.name, rule, match["path"], line, line, _RULE.sub("", message, count=1))


@dataclass(frozen=True)
class Formatter:
    command: str  # it rewrites the files that follow it
    chosen: str = ""  # pattern in `files` which shows that the project uses it
    files: tuple[str, ...] = ()
    possible: str = ""  # pattern which shows that it may. It is then used only on files that it would leave alone.
    gently: str = ""  # options with which it only breaks lines, for a project that does not use it

    def is_chosen(self, package: Package) -> bool:
        return not self.chosen or self._has(package, self.chosen)

    def is_possible(self, package: Package) -> bool:
        return bool(self.possible) and self._has(package, self.possible)

    def _has(self, package: Package, pattern: str) -> bool:
        folders = (package.folder, *package.above)
        files = [file for folder in folders for glob in self.files for file in folder.glob(glob)]
        return any(re.search(pattern, file.name) or package.mentions(file, pattern) for file in files)
