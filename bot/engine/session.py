"""Everything that one run works with. The CLI, the hook and the Action all start here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bot.authors.base import Author
from bot.authors.writer import EditWriter
from bot.core.deadline import NEVER, Deadline
from bot.core.outcome import Outcome
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.engine.delivery import Destination
from bot.engine.history import Recorder
from bot.engine.job import Job
from bot.engine.landing import recover
from bot.engine.ledger import Ledger
from bot.engine.loop import Loop
from bot.engine.policy import CommitPolicy
from bot.engine.settle import Settler
from bot.git.repo import Repo
from bot.git.state import locked
from bot.model.client import Model
from bot.verify.comparison import Comparer
from bot.verify.evidence import Prover
from bot.verify.findings import Polisher
from bot.verify.goals.base import Verifier
from bot.verify.goals.rules import goal_for
from bot.verify.inspection import Inspector
from bot.verify.observer import Observer
from bot.verify.project import Project
from bot.verify.runs import TreeRunner


class Session:
    def __init__(self, repo: Repo, settings: Settings, progress: Progress, command: str, deadline: Deadline) -> None:
        self.repo = repo
        self.settings = settings
        self.progress = progress
        self.deadline = deadline
        self.outcomes: list[Outcome] = []
        self.model = Model(settings, deadline, progress)
        self.project = Project(repo, settings)
        self.runs = TreeRunner(self.project, settings, progress, deadline)
        comparer = Comparer(self.runs)
        inspector = Inspector(self.runs, settings.check_cmd)
        self.verifier = Verifier(comparer, Prover(comparer), Observer(comparer, settings), inspector)
        self.polisher = Polisher(inspector, repo, progress)
        self.policy = CommitPolicy(self.verifier, settings)
        self._recorder = Recorder(repo, command)

    def writer(self) -> EditWriter:
        return EditWriter(self.model, self.project, self.settings, self.progress)

    def do(self, authors: Sequence[Author], destination: Destination) -> None:
        jobs = [Job(author, goal_for(author.task, self.verifier), self.settings.attempts) for author in authors]
        ledger = Ledger(jobs, self.runs, self.progress, self.record)
        settler = Settler(ledger, self.verifier, self.polisher, self.policy, destination, self.settings)
        Loop(ledger, settler, self.verifier, self.settings, self.progress).run()

    def record(self, *outcomes: Outcome) -> None:
        for outcome in outcomes:
            self.outcomes.append(outcome)
            self.progress.finished(outcome)
        if outcomes:
            self._recorder.save(self.outcomes)


@contextmanager
def open_session(
    repo: Repo, settings: Settings, progress: Progress, command: str, deadline: Deadline = NEVER
) -> Iterator[Session]:
    """Takes the lock, and finishes whatever a crash left half done."""
    with locked(repo):
        if recovered := recover(repo):
            progress.note(recovered)
        yield Session(repo, settings, progress, command, deadline)
