"""A piece of work, and the part of a file that it may change."""

import hashlib
import re
from dataclasses import dataclass

from bot.syntax.source import Source, Symbol

_ABOUT_DOCS = re.compile(
    r"\b(?:docstrings?|jsdoc|javadoc|docs?|document(?:ation)?|comments?|typos?|spelling|explain|describe)\b"
    r"|ドキュメント|コメント",
    re.IGNORECASE,
)
_ONLY_DOCS = re.compile(
    r"(?:please )?(?:document\b|(?:add|write|update|improve|fix|correct|clarify|reword|expand)"
    r"(?: (?:a|an|the|its|this|missing|short|better|proper|typos?|spelling|in|of))*"
    r" (?:docstrings?|jsdoc|javadoc|docs|doc comment|documentation|comments?)"
    r"(?:\W*$| (?:to|for|of|on|that|which|explaining|describing|saying|above|here|with)\b))"
    r"|(?:docs|docstring|explain|describe)\b|.*(?:docstring|ドキュメント|コメント)を(?:追加|書|更新|修正)",
    re.IGNORECASE,
)

_ABOUT_A_BUG = re.compile(
    r"\b(?:bugs?|buggy|fix|wrong(?:ly)?|incorrect(?:ly)?|broken|fails?|failing|off[ -]by[ -]one|tests? pass)\b"
    r"|バグ|直[しす]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Task:
    id: str
    path: str
    line: int  # from 1, as editors count
    symbol: str | None
    text: str
    addressed: bool = True
    question: bool = False

    def as_json(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("id", "path", "line", "symbol", "text", "addressed")}

    @property
    def asks_only_for_docs(self) -> bool:
        """Whether an edit that leaves the code as it is can fulfil the task."""
        return bool(_ONLY_DOCS.match(self.text))

    @property
    def asks_for_a_fix(self) -> bool:
        """Whether making the failing tests pass is the task, rather than something beside it."""
        return bool(_ABOUT_A_BUG.search(self.text)) and not self.mentions_docs

    @property
    def mentions_docs(self) -> bool:
        return bool(_ABOUT_DOCS.search(self.text))


@dataclass(frozen=True)
class Place:
    """A file or folder that the user points at, or some of a file's lines, counted from 1."""

    path: str
    line: int | None = None
    last_line: int | None = None


@dataclass(frozen=True)
class Target:
    """A symbol, a region of lines or, where `start == end`, a place for new code."""

    source: Source  # without the task's comment
    symbol: Symbol | None
    start: int
    end: int
    remark: int | None = None  # the line at which the comment stood

    @classmethod
    def of(cls, source: Source, symbol: Symbol, remark: int | None = None) -> "Target":
        return cls(source, symbol, symbol.start, symbol.end, remark)

    @property
    def code(self) -> str:
        return self.source.span(self.start, self.end)

    @property
    def label(self) -> str:
        return f"`{self.symbol.qualified}`" if self.symbol else f"the lines at {self.source.path}:{self.start + 1}"


def task_id(*parts: str) -> str:
    """Line numbers and commits play no part, so an id survives moved lines and rebases."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:8]
