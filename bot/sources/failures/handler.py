"""Makes a task of each cause of failing tests, and has the session do them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from bot.authors.plan import PlanAuthor
from bot.authors.steps import PlanStep
from bot.authors.suspects import SuspectAuthor
from bot.core.errors import BotError
from bot.core.outcome import Outcome, Usage
from bot.core.paths import is_below
from bot.core.task import GoalKind, Task, task_id
from bot.core.text import listing, one_line
from bot.engine.delivery import Destination
from bot.engine.session import Session
from bot.git.recency import lines_changed
from bot.index.definitions import Index
from bot.languages.report import Report, short_name
from bot.sources.failures.causes import Cause, find_causes
from bot.sources.failures.suspects import Suspect
from bot.verify.runs import Checks
from bot.verify.trace import Line

MOST_SUSPECTS = 3


class RedTests:
    def __init__(self, session: Session, destination: Destination) -> None:
        self._session = session
        self._destination = destination
        self._index = Index(session.repo, destination.tree)

    def fix(self, paths: Sequence[str] = (), since: str | None = None) -> None:
        """Those in or about some paths, or about what changed since a commit."""

        def is_wanted(path: str, first: int, last: int) -> bool:
            repo, tree = self._session.repo, self._index.tree
            is_new = not since or any(first <= line <= last for line in lines_changed(repo, since, tree, path))
            return is_new and is_below(path, paths)

        def concerns(cause: Cause) -> bool:
            functions = [*(s.function for s in cause.suspects[:MOST_SUSPECTS]), *cause.frames.values()]
            extents = [(f.path, f.first, f.last) for f in functions if f] + [(p, n, n) for p, n in cause.frames]
            return not (paths or since) or any(is_wanted(*extent) for extent in extents)

        causes = self._causes(lambda report: [] if report.fails_after_tests else report.red, paths)
        if not (wanted := list(filter(concerns, causes))):
            has_tests = self._session.project.suites_below(paths)
            verdict = "the tests that fail are about other code" if causes else "no test fails"
            self._session.progress.note(verdict if has_tests else "no tests were found; --test-cmd names them")
        self._do(wanted)

    def report_commands(self, paths: Sequence[str]) -> None:
        """A test command that fails although its tests pass is no task for the model, and no success either."""
        for suite in self._session.project.suites_below(paths):
            report = self._session.runs.baseline(Checks((suite,)), self._destination.tree)
            if report.fails_after_tests:
                task = Task(task_id(suite.folder, suite.command), "", 0, None, f"make {report.red[0]} pass")
                reason = f"the tests pass, but the command fails: {one_line(report.tests[report.red[0]].message, 300)}"
                self._session.record(Outcome(task, "failed", reason))

    def make_pass(self, request: str) -> None:
        """The tests that a request names, or else all that fail."""
        words = [word.strip("`'\".,()") for word in request.split()]
        names = [word for word in words if re.search(r"(?i)test|spec", word) and word.lower() not in ("test", "tests")]

        def choose(report: Report) -> list[str]:
            named = (rf"(?<!\w){re.escape(name)}(?!\w)" for name in names)
            pattern, unmet = "|".join(named), [*report.red, *report.having("xfailed")]
            return [test for test in unmet if re.search(pattern, test)] if names else report.red

        if not (causes := self._causes(choose)):
            raise BotError(f"no test {f'called {listing(names)} ' if names else ''}fails", "`bot doctor` runs them.")
        self._do(causes)

    def fix_crash(self, frame: Line) -> bool:
        """False if no test fails in the function that a traceback ends in."""
        function = self._index.at(*frame)
        causes = self._causes(lambda report: report.red, [frame[0]])
        causes = [c for c in causes if any(self._index.at(*own) == function for own in c.frames if own[0] == frame[0])]
        self._do(causes)
        return bool(causes)

    def _causes(self, choose: Callable[[Report], list[str]], paths: Sequence[str] = ()) -> list[Cause]:
        session = self._session
        suites = session.project.suites_below(paths)
        return [c for suite in suites for c in find_causes(session.runs, suite, self._index, session.progress, choose)]

    def _do(self, causes: Sequence[Cause]) -> None:
        session, authors, most = self._session, [], self._session.settings.max_tasks
        if len(causes) > most:
            session.progress.note(f"taking {most} of {len(causes)} causes of failure; raise --max-tasks for the rest")
            session.progress.left([_task(cause) for cause in causes[most:]])
        for cause in causes[:most]:
            task, suspects = _task(cause), cause.suspects[:MOST_SUSPECTS]
            ranking = "".join(f"\n  {place}. {suspect}" for place, suspect in enumerate(suspects, 1))
            session.progress.note(f"{listing(cause.tests, 1)} fails: {one_line(cause.failure, 160)}{ranking}")
            if suspects:
                parts = [self._author(task, suspect) for suspect in suspects]
                authors.append(SuspectAuthor(parts, [s.score for s in suspects], cause.failure, session.verifier))
            else:
                reason = "nothing leads from the failure to a function outside the tests; name one with `apply -m`"
                session.record(Outcome(task, "failed", reason))
        if authors:
            session.do(authors, self._destination)

    def _author(self, task: Task, suspect: Suspect) -> PlanAuthor:
        function = suspect.function
        lines = None if function else range(suspect.line - 1, suspect.line)
        step = PlanStep(suspect.path, task.text, function.key if function else None, suspect.line, lines)
        task = replace(task, path=step.path, line=step.line, symbol=step.symbol)
        return PlanAuthor(task, {step: task}, self._session.repo, self._session.writer, Usage())


def _task(cause: Cause) -> Task:
    text = f"make {listing(list(dict.fromkeys(map(short_name, cause.tests))), 2)} pass"
    return Task(
        task_id(*cause.tests), "", 0, None, text, goal=GoalKind.PASS_TESTS, asks_for_fix=True, tests=cause.tests
    )
