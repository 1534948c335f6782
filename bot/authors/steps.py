"""One step of a plan: one target in one file."""

import re
from dataclasses import dataclass

from bot.index.definitions import Definition


@dataclass(frozen=True)
class PlanStep:
    path: str
    text: str
    key: str | None = None  # of the symbol to change. Without it or `lines`, code is added to the file.
    line: int = 0  # from 1
    lines: range | None = None  # from 0: the spot that the user pointed at
    is_optional: bool = False  # a caller, which may need no change
    means: tuple[Definition, ...] = ()  # what the request says to use

    @property
    def symbol(self) -> str | None:
        return self.key and re.sub(r"#\d+", "", self.key)

    @property
    def adds(self) -> bool:
        return not self.key and self.lines is None

    def __str__(self) -> str:
        return f"new code in {self.path}" if self.adds else f"{self.symbol or f'line {self.line}'} in {self.path}"
