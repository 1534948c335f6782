"""Finds the authors for a request that orders a change."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.authors.base import Author
from bot.authors.exact.author import ExactAuthor
from bot.authors.pinning.author import PinningAuthor
from bot.authors.plan import PlanAuthor
from bot.authors.steps import PlanStep
from bot.core.errors import BotError
from bot.core.task import GoalKind, Place, Task, task_id
from bot.core.text import words
from bot.engine.session import Session
from bot.index.target import is_stub
from bot.sources.goals import with_goal
from bot.sources.requests.fanout import each_place
from bot.sources.requests.finder import Finder
from bot.sources.requests.grounding import Ungrounded, files_named
from bot.sources.requests.intent import gist
from bot.sources.requests.operations import Operations
from bot.sources.requests.planner import Planner

_WRITES_TESTS = re.compile(
    r"(?i)(?:write|add|create|generate) (?:(?:some|a few|a|more|missing|unit) )*tests?(?: cases?| coverage)? "
    r"(?:for|of|to cover) (?P<subject>.+?)[.!]?"
)
_POINTING = words("the function functions method methods helper all every each public and in of class")


class Orders:
    def __init__(self, session: Session, finder: Finder) -> None:
        self._session = session
        self._finder = finder
        self._index = finder.index

    def authors(self, task: Task, places: Sequence[Place]) -> list[Author]:
        """One for each commit. In doubt about the target, the user is asked, where there is one to ask."""
        try:
            return self._authors(task, places)
        except Ungrounded as doubt:
            options = [definition.label for definition in doubt.candidates]
            if not options or (answer := self._session.progress.choose(str(doubt), options)) is None:
                raise
            return self._authors(task, [Place(doubt.candidates[answer].path, doubt.candidates[answer].line)])

    def _authors(self, task: Task, places: Sequence[Place]) -> list[Author]:
        if operation := Operations(self._index, places).read(task.text):
            return [ExactAuthor(task, operation)]
        tests = self._to_be_tested(task.text)
        text = f"fix {tests}" if tests else task.text
        steps = each_place(text, places, self._index)
        if tests:
            return [self._pinning(step) for step in steps or Planner(self._finder).plan(text, places)]
        if steps is not None:
            return [self._planned(replace(task, text=step.text), [step]) for step in steps]
        steps = Planner(self._finder).plan(text, places)
        for number, step in enumerate(steps, 1):
            self._session.progress.note(f"step {number} of {len(steps)}: {step}")
        return [self._planned(task, steps)]

    def _to_be_tested(self, request: str) -> str | None:
        """What a request for tests is about, if it only names code. One that says what to test is an ordinary edit."""
        if not (match := _WRITES_TESTS.fullmatch(gist(request))):
            return None
        index, parts = self._index, (word.strip("`(),") for word in match["subject"].split())
        is_named = all(part.lower() in _POINTING or index.named(part) or files_named(part, index) for part in parts)
        return match["subject"] if is_named or " " not in match["subject"] else None

    def _pinning(self, step: PlanStep) -> Author:
        symbol = self._index.source(step.path).symbols.get(step.key or "")
        if not symbol or symbol.kind != "function":
            raise BotError(f"tests are written for functions, and {step} is none", "Name one, or `all methods of X`.")
        text = f"add tests that pin today's behaviour of {step.symbol}"
        task = Task(task_id(text, step.path), step.path, step.line, step.symbol, text, goal=GoalKind.TESTS)
        return PinningAuthor(task, symbol.key, self._session.model, self._session.verifier.comparer)

    def _planned(self, task: Task, steps: Sequence[PlanStep]) -> Author:
        first = next((step for step in steps if step.key), steps[0])
        identity = task_id(
            task.text, first.path, first.key or "", *[str(first.line)] * (not first.key and bool(first.lines))
        )
        task = replace(task, id=identity, path=first.path, line=first.line, symbol=first.symbol)
        source = self._index.source(first.path)
        is_hollow = first.key in source.symbols and is_stub(source, source.symbols[first.key])
        task = with_goal(task, is_stub=is_hollow, paths=[step.path for step in steps])
        tasks = {step: with_goal(replace(task, text=step.text, path=step.path, symbol=step.symbol)) for step in steps}
        return PlanAuthor(task, tasks, self._session.repo, self._session.writer, self._finder.adviser.usage)
