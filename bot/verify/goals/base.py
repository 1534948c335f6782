"""A goal: a check that answers met, unmet or unknown."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass

from bot.core.change import Change
from bot.core.settings import Level
from bot.languages.registry import parse
from bot.verify.comparison import Comparer, Comparison
from bot.verify.evidence import Prover
from bot.verify.inspection import Inspector
from bot.verify.observer import Observer


@dataclass(frozen=True)
class Met:
    change: Change  # what to deliver: the candidate, or an earlier one that it confirms
    witnesses: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()
    level: Level | None = None  # where the goal has all the evidence that its kind of edit needs


@dataclass(frozen=True)
class Unmet:
    reason: str


@dataclass(frozen=True)
class Unknown:
    change: Change  # the candidate that is most worth reading
    reason: str
    calls: tuple[str, ...] = ()
    is_final: bool = False  # another sample would show no more


Answer = Met | Unmet | Unknown


@dataclass(frozen=True)
class Verifier:
    """The means by which goals are checked."""

    comparer: Comparer
    prover: Prover
    observer: Observer
    inspector: Inspector


class Goal(ABC):
    """Each task has its own, which may remember the task's earlier candidates."""

    def __init__(self, verifier: Verifier) -> None:
        self.comparer, self.prover, self.observer = verifier.comparer, verifier.prover, verifier.observer
        self.inspector = verifier.inspector

    def trimmed(self, comparison: Comparison, change: Change) -> Change:
        """A passing change without the parts that this goal does not need."""
        return change

    @abstractmethod
    def check(self, comparison: Comparison, change: Change) -> Answer:
        """`change` is among the comparison's, so it has made no test worse."""

    def witness_candidates(self, standing: Comparison, outline: Change) -> list[str]:
        """The failing tests that could show the task to be done. Raises `Impossible` if it cannot be."""
        return []


class Exact(Goal):
    """Code made the edit, and has refused it if anything was in doubt."""

    def check(self, comparison: Comparison, change: Change) -> Answer:
        return Met(change)


def lacking_addition(change: Change) -> str | None:
    """Something that the task says to add or use, and that the edit does not bring."""

    def count(pattern: str, path: str, text: str | None) -> int:
        source = parse(path, text or "")
        return len(re.findall(pattern, f"{source.text} {source.root}"))

    for name, pattern in change.task.clues.additions:
        if all(count(pattern, e.path, e.after) <= count(pattern, e.path, e.before) for e in change.edits):
            return f"the task asks for `{name}`, and the edit brings none"
    return None
