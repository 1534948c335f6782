"""Where a written request arrives, and is sent on: to be answered, undone, renamed or planned."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.authors.plan import PlanAuthor
from bot.authors.rename import RenameAuthor
from bot.delivery import Branch, Destination
from bot.rename.subject import find_subject
from bot.requests.answer import Answerer
from bot.requests.finder import Finder
from bot.requests.grounding import Ungrounded
from bot.requests.index import Index
from bot.requests.intent import Renaming, checked_request, is_question, is_undo, read_renaming
from bot.requests.planner import Planner
from bot.requests.roles import adviser_for
from bot.results import Outcome
from bot.tasks.task import Place, Task, task_id
from bot.undo import undo

if TYPE_CHECKING:
    from bot.workshop import Workshop


class Desk:
    def __init__(self, workshop: "Workshop", destination: Destination) -> None:
        self._workshop = workshop
        self._destination = destination
        self._index = Index(workshop.repo, destination.tree)
        adviser = adviser_for(workshop.settings, workshop.model, workshop.progress, workshop.deadline)
        self._finder = Finder(self._index, adviser, workshop.progress)

    def handle(self, text: str, places: Sequence[Place]) -> None:
        text = checked_request(text)
        task = Task(task_id(text, *(place.path for place in places)), "", 0, None, text)
        if is_undo(text):
            self._undo(task)
        elif is_question(text):
            self._workshop.progress.note('taken as a question; a change starts with a verb, such as "fix" or "add"')
            self._workshop.record(Answerer(self._finder).answer(replace(task, question=True), places))
        elif renaming := read_renaming(text):
            self._rename(task, renaming, places)
        else:
            self._change(task, places)

    def answer_comment(self, task: Task) -> None:
        """The comment stays, since a question changes nothing. A slip in it does not end the run."""
        try:
            outcome = Answerer(self._finder).answer(task, [Place(task.path, task.line)])
        except Ungrounded as error:
            outcome = Outcome(task, "failed", f"{error}. {error.hint}")
        self._workshop.record(outcome)

    def _undo(self, task: Task) -> None:
        if isinstance(self._destination, Branch) and not self._destination.new_branch:
            self._workshop.record(undo(self._workshop.repo))
        else:
            reason = "nothing was undone, as this run does not commit straight to the current branch; run `bot undo`"
            self._workshop.record(Outcome(task, "skipped", reason))

    def _rename(self, task: Task, renaming: Renaming, places: Sequence[Place]) -> None:
        subject = find_subject(renaming, places, self._index)
        first = subject.definitions[0]
        symbol = first.qualified.removesuffix(subject.old) + subject.new
        task = replace(task, path=first.path, line=first.line, symbol=symbol)
        self._workshop.do([RenameAuthor(task, subject)], self._destination)

    def _change(self, task: Task, places: Sequence[Place]) -> None:
        workshop = self._workshop
        steps = Planner(self._finder).plan(task.text, places)
        for number, step in enumerate(steps, 1):
            workshop.progress.note(f"step {number} of {len(steps)}: {step}")
        first = next((step for step in steps if step.key), steps[0])
        identity = task_id(task.text, first.path, first.key or "")
        task = replace(task, id=identity, path=first.path, line=first.line, symbol=first.symbol)
        author = PlanAuthor(task, steps, workshop.repo, workshop.writer, self._finder.adviser.usage)
        workshop.do([author], self._destination)
