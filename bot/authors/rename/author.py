"""The author for a rename. It needs no model, and has only one candidate."""

from dataclasses import replace
from functools import cached_property

from bot.authors.base import Draft, Feedback
from bot.authors.rename.subject import Subject
from bot.core.change import Change
from bot.core.errors import Impossible
from bot.core.task import Task


class RenameAuthor:
    def __init__(self, task: Task, subject: Subject) -> None:
        self.task = task
        self._subject = subject

    @cached_property
    def _change(self) -> Change:
        from bot.authors.rename.rewrite import rename_edits  # jedi is slow to import

        return Change(self.task, tuple(rename_edits(self._subject)))

    def outline(self, tree: str) -> Change:
        return Change(self.task, tuple(replace(edit, after=edit.before) for edit in self._change.edits))

    def prepare(self) -> None:
        """There is nothing to load."""

    def write(self, tree: str, feedback: Feedback, draft: Draft) -> Change:
        if feedback.number:
            raise Impossible("nothing is renamed")
        draft.style = "rename"
        return self._change
