"""Where a written request arrives, and is sent on: to be answered, undone or done."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.core.errors import BotError
from bot.core.outcome import Outcome
from bot.core.paths import is_test_file
from bot.core.task import GoalKind, Place, Task, task_id
from bot.core.text import listing, one_line
from bot.engine.delivery import Branch, Destination
from bot.engine.session import Session
from bot.engine.undo import undo
from bot.index.definitions import Index
from bot.sources.failures.handler import RedTests
from bot.sources.goals import with_goal
from bot.sources.requests.answer import Answerer
from bot.sources.requests.finder import Finder
from bot.sources.requests.grounding import Ungrounded
from bot.sources.requests.intent import checked_request, is_plain_question, is_prohibition, is_question, is_undo
from bot.sources.requests.orders import Orders
from bot.sources.requests.roles import adviser_for
from bot.verify.frames import Frames
from bot.verify.trace import Line

MAX_TRACEBACK = 200_000  # characters
_ERROR = r"(?m)^\W*(?:E +)?(?:[\w.]*(?:Error|Exception)|panic)\b.*"
_TRACEBACK = re.compile(
    r'(?m)^\s*File ".+", line \d+|^\S.*:\d+: in \S+$|^\s+at \S.*:\d+|^goroutine \d+ |panicked at \S+:\d'
)


def _is_question_after(line: str) -> bool:
    """An error's own message may end in a question, such as "Did you mean 'x'?"."""
    return line.endswith(("?", "？")) and not re.search(_ERROR, line)


class RequestHandler:
    def __init__(self, session: Session, destination: Destination) -> None:
        self._session = session
        self._destination = destination
        self._index = Index(session.repo, destination.tree)
        adviser = adviser_for(session.settings, session.model, session.progress, session.deadline)
        self._finder = Finder(self._index, adviser, session.progress)

    def handle(self, text: str, places: Sequence[Place], *, is_conversation: bool) -> None:
        if frames := self._pasted_frames(text, is_conversation=is_conversation):
            self._fix_crash(text, frames[0])
            return
        text = checked_request(text)
        task = Task(task_id(text, *(place.path for place in places)), "", 0, None, text)
        if is_undo(text):
            self._undo(task)
        elif is_prohibition(text):
            self._session.record(Outcome(task, "skipped", "it says what not to do, so nothing is changed"))
        elif (is_question if is_conversation else is_plain_question)(text):
            self._session.progress.note('taken as a question; a change starts with a verb, such as "fix" or "add"')
            self._session.record(Answerer(self._finder).answer(replace(task, question=True), places))
        elif with_goal(task).goal is GoalKind.PASS_TESTS and not any(place.line for place in places):
            RedTests(self._session, self._destination).make_pass(text)
        else:
            self._change(task, places)

    def answer_comment(self, task: Task) -> None:
        """Answers a question in a comment, which stays. A wrong name in it fails this task only."""
        try:
            outcome = Answerer(self._finder).answer(task, [Place(task.path, task.line)])
        except Ungrounded as error:
            outcome = Outcome(task, "failed", f"{error}. {error.hint}")
        self._session.record(outcome)

    def _pasted_frames(self, text: str, *, is_conversation: bool) -> list[Line]:
        """Those of the project's own code, if the text is a traceback that no question comes before or after."""
        if len(text) > MAX_TRACEBACK or not _TRACEBACK.search(text):
            return []
        opening, *_, closing = text.strip().splitlines() * 2
        if opening.endswith(("?", "？")) or _is_question_after(closing) or (is_conversation and is_question(opening)):
            return []
        if not (frames := Frames(self._index.code_files).of(text)):
            raise BotError(
                "no frame of the traceback is in this repository", "Run the bot in the project that it is from."
            )
        return [frame for frame in frames if not is_test_file(frame[0])] or frames

    def _fix_crash(self, traceback: str, frame: Line) -> None:
        if RedTests(self._session, self._destination).fix_crash(frame):
            return
        if is_test_file(frame[0]):
            raise BotError("the traceback is of a test that does not fail here", "`bot fix` takes those that do.")
        errors = re.findall(_ERROR, traceback) or ["the crash"]
        text = f"fix this error here: {one_line(errors[-1 if frame[0].endswith('.py') else 0], 300)}"
        self._session.progress.note("no test fails in this way, so an edit needs samples that agree")
        self._change(Task(task_id(text), "", 0, None, text), [Place(*frame)])

    def _undo(self, task: Task) -> None:
        if isinstance(self._destination, Branch) and not self._destination.new_branch:
            self._session.record(undo(self._session.repo))
        else:
            reason = "nothing was undone, as this run does not commit straight to the current branch; run `bot undo`"
            self._session.record(Outcome(task, "skipped", reason))

    def _change(self, task: Task, places: Sequence[Place]) -> None:
        session, most = self._session, self._session.settings.max_tasks
        if not (authors := Orders(session, self._finder).authors(task, places)):
            session.record(Outcome(task, "skipped", "no place lacks it"))
            return
        if len(authors) > 1:
            session.progress.note(
                f"{len(authors)} places: {listing([a.task.symbol or a.task.path for a in authors], 5)}"
            )
        session.do(authors[:most], self._destination)
        session.progress.left([author.task for author in authors[most:]])
        if len(authors) > 1:
            done = sum(outcome.status in ("committed", "applied") for outcome in session.outcomes)
            more = "; run again, or raise --max-tasks" * (len(authors) > most)
            session.progress.note(f"{done} done and {len(authors) - done} left{more}")
