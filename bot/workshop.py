"""Everything that one run works with. The CLI, the hook and the Action all start here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bot.authors.base import Author
from bot.authors.comment import CommentAuthor
from bot.authors.writer import EditWriter
from bot.config import Settings
from bot.deadline import NEVER, Deadline
from bot.delivery import Destination
from bot.git.landing import recover
from bot.git.repo import Repo
from bot.git.state import locked
from bot.history import Recorder
from bot.model.client import Model
from bot.pipeline import Pipeline
from bot.progress import Progress
from bot.results import Outcome
from bot.tasks.task import Place, Task
from bot.verify.evidence import Gate
from bot.verify.judge import Judge
from bot.verify.project import Project
from bot.verify.tester import Tester

if TYPE_CHECKING:
    from bot.requests.desk import Desk


class Workshop:
    def __init__(self, repo: Repo, settings: Settings, progress: Progress, command: str, deadline: Deadline) -> None:
        self.repo = repo
        self.settings = settings
        self.progress = progress
        self.deadline = deadline
        self.outcomes: list[Outcome] = []
        self.model = Model(settings, deadline, progress)
        self.project = Project(repo, settings)
        self.gate = Gate(Judge(Tester(self.project, settings, progress, deadline)), settings)
        self._recorder = Recorder(repo, command)

    def writer(self) -> EditWriter:
        return EditWriter(self.model, self.project, self.settings, self.progress)

    def do_tasks(self, tasks: Sequence[Task], destination: Destination) -> None:
        """Works through comments' tasks, up to `max_tasks`."""
        most = self.settings.max_tasks
        if len(tasks) > most:
            self.progress.note(f"taking {most} of {len(tasks)} tasks; run again or raise --max-tasks for the rest")
        info = self.model.info
        self.progress.note(f"model {info.name} at {info.place}, window {info.window} tokens")
        for task in (task for task in tasks[:most] if task.question):
            self._desk(destination).answer_comment(task)
        edits = [task for task in tasks[:most] if not task.question]
        self.do([CommentAuthor(task, self.project, self.writer()) for task in edits], destination)

    def do_request(self, text: str, destination: Destination, places: Sequence[Place] = ()) -> None:
        """Answers a written question, or makes the change that a written request asks for."""
        self._desk(destination).handle(text, places)

    def _desk(self, destination: Destination) -> "Desk":
        from bot.requests.desk import Desk  # task comments have no need to load all that

        return Desk(self, destination)

    def do(self, authors: Sequence[Author], destination: Destination) -> None:
        Pipeline(self.gate, destination, self.settings, self.progress, self.record).run(authors)

    def record(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        self.progress.finished(outcome)
        self._recorder.save(self.outcomes)


@contextmanager
def open_workshop(
    repo: Repo, settings: Settings, progress: Progress, command: str, deadline: Deadline = NEVER
) -> Iterator[Workshop]:
    """Takes the lock, and finishes whatever a crash left half done."""
    with locked(repo):
        if recovered := recover(repo):
            progress.note(recovered)
        yield Workshop(repo, settings, progress, command, deadline)
