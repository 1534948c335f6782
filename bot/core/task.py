"""A piece of work. Its words are read once, into a goal, a scope and clues; no later stage reads them to decide."""

import hashlib
from dataclasses import dataclass, field
from enum import Enum, auto


class GoalKind(Enum):
    """What must hold, besides a passing suite, for a task to be done."""

    PASS_TESTS = auto()
    CHANGE = auto()  # behaviour changes; in doubt, a task gets this goal
    KEEP = auto()  # the code changes, and its behaviour stays
    ANNOTATE = auto()
    DOCUMENT = auto()
    CLEAR = auto()  # a linter's finding goes, nothing new is reported, and behaviour stays
    TESTS = auto()  # new tests pass, and catch faults that the suite missed
    EXACT = auto()  # code makes the edit, and no model


@dataclass(frozen=True)
class Scope:
    """What an edit may do besides changing the body of its target."""

    docs: bool = False  # reword docstrings and comments
    signature: bool = False
    definition: bool = False  # change decorators and modifiers, such as `async`
    exit: bool = False  # end the process
    at_line: bool = False  # the task points at the line below its comment
    several_parts: bool = False  # it may ask for several things, so evidence for one says nothing of the others
    removal: bool = False  # it may ask for something to stop
    addition: bool = False  # it may ask for more text in a document
    wording: bool = False  # it asks for a document's text in other words


Value = int | float | str | bool | None


@dataclass(frozen=True)
class Clues:
    """What a task spells out. An empty string stands for anything empty, and -1 for any negative number."""

    values: tuple[Value, ...] = ()  # those that it names, apart from `results`
    results: tuple[Value, ...] = ()  # what it says to return
    raises: tuple[str, ...] = ()  # the exceptions that it says to raise
    exceptions: tuple[str, ...] = ()  # all that it names
    names: tuple[str, ...] = ()  # words that are written as code
    words: tuple[str, ...] = ()  # all its words, in order
    last_part: str = ""  # its last clause, if it has several
    is_about_wording: bool = False  # of an error, so that another message is other behaviour
    additions: tuple[tuple[str, str], ...] = ()  # what the code must gain: a name for it, and a pattern


@dataclass(frozen=True)
class Task:
    id: str
    # A task for failing tests stays the same task, whichever function turns out to be at fault.
    path: str = field(compare=False)
    line: int = field(compare=False)  # from 1, as editors count
    symbol: str | None = field(compare=False)
    text: str
    addressed: bool = True  # False for a plain TODO
    question: bool = False
    goal: GoalKind = GoalKind.CHANGE
    scope: Scope = Scope()
    clues: Clues = Clues()
    owns_red_tests: bool = False  # a stub, or "fix the bug": every failing test of its target belongs to it
    asks_for_fix: bool = False
    tests: tuple[str, ...] = ()  # those that it is to make pass, if it was made from them

    def as_json(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("id", "path", "line", "symbol", "text", "addressed")}


@dataclass(frozen=True)
class Example:
    path: str
    code: str
    want: str = ""  # a literal, or what a doctest prints
    raises: str = ""
    needs: str = ""  # a name that must exist. Without any other, the example cannot run and is skipped.


@dataclass(frozen=True)
class Place:
    """A file or folder that the user points at, or some of a file's lines, counted from 1."""

    path: str
    line: int | None = None
    last_line: int | None = None


def task_id(*parts: str) -> str:
    """A short hash of the parts. They hold no line number or commit, so an id survives moved lines and rebases."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:8]
