"""The part of a file that a task may change."""

import re
from dataclasses import dataclass

from bot.core.task import Example
from bot.languages.source import Source, Symbol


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

    def examples(self, text: str) -> tuple[Example, ...]:
        """Those in a task's text and in the target's documentation, where the language can run them."""
        return self.source.language.examples(self.source, self.symbol, text) if self.source.language else ()

    @property
    def label(self) -> str:
        return f"`{self.symbol.qualified}`" if self.symbol else f"the lines at {self.source.path}:{self.start + 1}"


PLACEHOLDER = re.compile(
    r"(?:pass|\.\.\.|raise NotImplementedError.*|(?:todo|unimplemented)!.*"
    r"|(?:throw|panic|raise)\b.*(?:implemented|todo|unsupported).*)?",
    re.IGNORECASE,
)


def is_stub(source: Source, symbol: Symbol) -> bool:
    """Whether a function's body does nothing yet."""
    if symbol.kind != "function" or not source.language:
        return False
    if not symbol.body:  # Ruby's grammar has no node for an empty body
        return True
    start, end = source.header_end(symbol, docstring=True), symbol.body.end_byte
    leaves = (node for _, node in source.leaves(symbol.line, symbol.end) if start <= node.start_byte < end)
    code = " ".join(source.text_of(node) for node in leaves).replace(" !", "!").strip("}; ")
    return len(code) < 200 and bool(PLACEHOLDER.fullmatch(code.removesuffix("end").strip()))
