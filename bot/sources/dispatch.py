"""Hands a session its work: task comments, a written request, or what the tests and tools report."""

import re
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


def do_request(
    session: Session,
    text: str,
    destination: Destination,
    places: Sequence[Place] = (),
    *,
    is_conversation: bool = False,
) -> None:
    """Answers a question, or makes a change. In a conversation, a text that may be either is a question."""
    if (fixing := read_fixing(text)) and not any(place.line for place in places):
        do_fixes(session, destination, [place.path for place in places], fixing["only"] and fixing["only"].lower())
    else:
        _requests(session, destination).handle(text, places, is_conversation=is_conversation)


def read_fixing(text: str) -> re.Match[str] | None:
    """Whether a request is the command `fix` itself."""
    return re.fullmatch(r"(?i)\s*fix(?:(?: +--only)?[ =]+(?P<only>tests|findings))?[\s.!]*", text)


def do_fixes(
    session: Session,
    destination: Destination,
    paths: Sequence[str] = (),
    only: str | None = None,
    since: str | None = None,
) -> None:
    """Fixes the failing tests, and then the findings. `since` is a commit."""
    from bot.sources.failures.handler import RedTests
    from bot.sources.findings import clear_findings

    tests = RedTests(session, destination) if only != "findings" else None
    if tests:
        tests.fix(paths, since)
    if only != "tests":
        clear_findings(session, destination, paths, since)
    if tests:
        tests.report_commands(paths)


def _requests(session: Session, destination: Destination) -> "RequestHandler":
    from bot.sources.requests.handler import RequestHandler  # task comments have no need to load all that

    return RequestHandler(session, destination)
