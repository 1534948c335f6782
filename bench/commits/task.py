"""What a contestant is given, and what judges it."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

Kind = Literal["stub", "bug", "everyday"]
Half = Literal["tune", "report"]

KINDS: tuple[Kind, ...] = get_args(Kind)
HALVES: tuple[Half, ...] = get_args(Half)
MARKER = "# TODO(bot): "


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

    @property
    def id(self) -> str:
        return f"{self.kind}-{self.name}"

    @property
    def test_files(self) -> Mapping[str, str]:
        return {
            f"tests/test_{self.path}": self.visible_tests,
            "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\ntestpaths = ["tests"]\n',
        }

    @property
    def files(self) -> Mapping[str, str]:
        return {self.path: self.source, **self.test_files}


def as_tests(bodies: Mapping[str, str]) -> str:
    """A pytest function for each name and body."""
    return "".join(f"\n\ndef test_{name}():\n{textwrap.indent(body, '    ')}\n" for name, body in bodies.items())
