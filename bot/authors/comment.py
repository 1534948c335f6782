"""The author for a task comment."""

from dataclasses import replace

from bot.authors.base import Draft, Feedback
from bot.authors.writer import EditWriter
from bot.edit.change import Change, FileEdit
from bot.edit.demands import check_demands
from bot.edit.scope import changed_functions, is_test_file
from bot.errors import Impossible
from bot.syntax.source import parse
from bot.tasks.examples import examples_of
from bot.tasks.locate import locate
from bot.tasks.task import Target, Task
from bot.text import decode
from bot.verify.project import Project


class CommentAuthor:
    def __init__(self, task: Task, project: Project, writer: EditWriter) -> None:
        self.task = task
        self._project = project
        self._writer = writer

    def _target(self, tree: str) -> Target:
        data = self._project.repo.read(tree, self.task.path)
        target = locate(self.task.path, decode(data), self.task.id) if data else None
        if not target:
            raise Impossible(f"its comment is no longer in {self.task.path}")
        return target

    def outline(self, tree: str) -> Change:
        outline = target_outline(self.task, self._target(tree))
        return replace(outline, edits=(replace(outline.edits[0], task_id=self.task.id),))

    def prepare(self) -> None:
        self._writer.model.server.load()

    def write(self, tree: str, feedback: Feedback, draft: Draft) -> Change:
        target = self._target(tree)
        edit = self._writer.edit(tree, self.task, target, feedback, draft)
        if not feedback.specified and not is_test_file(edit.path):
            check_demands(self.task.text, edit.before or "", edit.after or "")
        edits = (replace(edit, task_id=self.task.id),)
        examples = examples_of(self.task, target)
        return Change(self.task, edits, self._writer.model.info.name, changes_only_docs(edit), examples)


def target_outline(task: Task, target: Target) -> Change:
    source = target.source
    probes = changed_functions(target, source)
    edit = FileEdit(source.path, source.text, source.text, probes=probes)
    return Change(task, (edit,), examples=examples_of(task, target))


def changes_only_docs(edit: FileEdit) -> bool:
    before, after = (parse(edit.path, text or "") for text in (edit.before, edit.after))
    if not before.language:
        return edit.path.lower().endswith((".md", ".markdown", ".rst", ".adoc"))
    return before.shape() == after.shape()
