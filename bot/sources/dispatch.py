"""Hands a session its work: task comments, or a written request."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.authors.comment import CommentAuthor
from bot.core.task import Place, Task
from bot.engine.delivery import Destination
from bot.engine.session import Session

if TYPE_CHECKING:
    from bot.sources.requests.handler import RequestHandler


def do_comments(session: Session, tasks: Sequence[Task], destination: Destination) -> None:
    """Works through comments' tasks, up to `max_tasks`."""
    most = session.settings.max_tasks
    if len(tasks) > most:
        session.progress.note(f"taking {most} of {len(tasks)} tasks; run again or raise --max-tasks for the rest")
    info = session.model.info
    session.progress.note(f"model {info.name} at {info.place}")
    for question in (task for task in tasks[:most] if task.question):
        _requests(session, destination).answer_comment(question)
    edits = [task for task in tasks[:most] if not task.question]
    session.do([CommentAuthor(task, session.repo, session.writer()) for task in edits], destination)


def do_request(session: Session, text: str, destination: Destination, places: Sequence[Place] = ()) -> None:
    """Answers a written question, or makes the change that a written request asks for."""
    _requests(session, destination).handle(text, places)


def _requests(session: Session, destination: Destination) -> "RequestHandler":
    from bot.sources.requests.handler import RequestHandler  # task comments have no need to load all that

    return RequestHandler(session, destination)
