"""What every contestant receives and returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.commits.task import Task


class CouldNotRun(Exception):
    """The contestant or the server broke down, so there is no result to record."""


@dataclass(frozen=True)
class Assignment:
    task: Task
    repo: Path
    logs: Path
    url: str
    model: str
    context_tokens: int
    seconds: float

    @property
    def speaks_openai(self) -> bool:
        return self.url.endswith("/v1")


@dataclass(frozen=True)
class Claim:
    """A contestant's own account. Whether it committed, and rightly, is for the judge."""

    reached_limit: bool
    held: bool = False
    details: Mapping[str, Any] = field(default_factory=dict)


Contestant = Callable[[Assignment], Claim]
