"""The author for an exact operation. It needs no model, and has only one candidate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.authors.base import Draft, Feedback
from bot.core.change import Change, FileEdit
from bot.core.errors import AlreadyDone, Impossible
from bot.core.task import GoalKind, Task
from bot.edit.replay import edit_sources


@dataclass(frozen=True)
class Operation:
    path: str
    line: int
    symbol: str | None
    edits: Callable[[], Sequence[FileEdit]]  # raises `Impossible`


class ExactAuthor:
    def __init__(self, task: Task, operation: Operation) -> None:
        self.task = replace(
            task, path=operation.path, line=operation.line, symbol=operation.symbol, goal=GoalKind.EXACT
        )
        self._operation = operation

    @cached_property
    def _change(self) -> Change:
        if not (edits := [edit for edit in self._operation.edits() if edit.before != edit.after]):
            raise AlreadyDone("it is so already")
        for old, new in (edit_sources(edit) for edit in edits if edit.after is not None):
            if error := new.syntax_error(old):
                raise Impossible(f"{new.path} would not parse: {error}")
            if unknown := old.text and new.language and new.language.resolves_names and new.undefined_names(old):
                raise Impossible(f"{new.path} would use `{unknown[0]}`, which it does not have")
        return Change(self.task, tuple(edits))

    def outline(self, tree: str) -> Change:
        return Change(self.task, tuple(replace(edit, after=edit.before) for edit in self._change.edits))

    def prepare(self) -> None:
        """There is nothing to load."""

    def write(self, tree: str, feedback: Feedback, draft: Draft) -> Change:
        if feedback.number:
            raise Impossible("nothing is changed")
        draft.style = "exact"
        return self._change
