"""What a contestant is given, and what judges it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal, get_args

from bench.commits.languages import PYTHON, Language
from bench.commits.symbols import Definition

# A real commit comes with its tests. A blind one is the same commit with the tests that it found.
Kind = Literal["stub", "bug", "everyday", "real", "blind"]
Half = Literal["tune", "report"]

KINDS: tuple[Kind, ...] = get_args(Kind)
HALVES: tuple[Half, ...] = get_args(Half)
MINED: tuple[Kind, ...] = ("real", "blind")


@dataclass(frozen=True)
class Origin:
    """The real commit behind a task."""

    clone: Path
    commit: str
    test_command: str
    is_command_given: bool  # to the bot, which otherwise finds its own
    function: Definition  # in the commit's parent
    head: str  # its signature and docstring


@dataclass(frozen=True)
class Task:
    kind: Kind
    name: str
    path: str
    symbol: str  # `function` or `Class.method`
    request: str  # the text of the task comment
    source: str  # the file at `path`, with the comment
    visible_tests: str
    hidden_tests: str
    reference: str  # a right version of `source`
    language: Language = PYTHON
    origin: Origin | None = None

    @property
    def id(self) -> str:
        return f"{self.kind}-{self.name}"

    @property
    def test_path(self) -> str:
        return self.language.test_path.format(module=PurePath(self.path).stem)

    @property
    def test_files(self) -> Mapping[str, str]:
        return {self.test_path: self.visible_tests, **self.language.project_files}

    @property
    def files(self) -> Mapping[str, str]:
        return {self.path: self.source, **self.test_files}

    @property
    def uncommented(self) -> str:
        """The file at `path`, without the task's comment."""
        return re.sub(rf"(?m)^[ \t]*{re.escape(self.language.marker)}.*\n", "", self.source)

    @property
    def function(self) -> Definition:
        """Its place in `uncommented`."""
        return self.origin.function if self.origin else self.language.definitions(self.uncommented)[self.symbol]
