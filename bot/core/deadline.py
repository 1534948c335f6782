"""An optional time budget for a whole run."""

import math
import time
from dataclasses import dataclass

from bot.core.errors import OutOfTime


@dataclass(frozen=True)
class Deadline:
    at: float = math.inf

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(time.monotonic() + seconds)

    def check(self) -> None:
        if time.monotonic() > self.at:
            raise OutOfTime


NEVER = Deadline()
