"""What a contestant is given, and what judges it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, get_args

from bench.commits.languages import PYTHON, Language

Kind = Literal["stub", "bug", "everyday"]
Half = Literal["tune", "report"]

KINDS: tuple[Kind, ...] = get_args(Kind)
HALVES: tuple[Half, ...] = get_args(Half)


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
