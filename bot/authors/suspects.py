"""The author for failing tests. It shares the attempts among the functions that may be at fault."""

from collections.abc import Sequence
from dataclasses import replace

from bot.authors.base import Author, Draft, Feedback
from bot.core.change import Change
from bot.core.errors import AlreadyDone, Impossible, Rejected
from bot.verify.goals.base import Verifier


class SuspectAuthor:
    def __init__(self, authors: Sequence[Author], scores: Sequence[float], failure: str, verifier: Verifier) -> None:
        """There is one author for each suspect, the likeliest first."""
        self.task = authors[0].task
        self._authors = authors
        self._weights = [score**3 for score in scores]  # a clear leader gets nearly all
        self._attempts = [0] * len(authors)
        self._feedback = [Feedback(specified=True, assertion=failure)] * len(authors)
        self._current = 0
        self._comparer = verifier.comparer

    def outline(self, tree: str) -> Change:
        outline = self._authors[self._current].outline(tree)
        report = self._comparer.as_it_stands(tree, outline).before
        if not report.problem and all(map(report.passed, self.task.tests)):
            raise AlreadyDone("another task's edit has made its tests pass")
        return outline

    def prepare(self) -> None:
        self._authors[0].prepare()

    def write(self, tree: str, feedback: Feedback, draft: Draft) -> Change:
        """An attempt goes to the suspect that is furthest below its share. Each hears only of its own failures."""
        self.outline(tree)
        if feedback.number:
            assertion = feedback.assertion or self._feedback[self._current].assertion
            self._feedback[self._current] = replace(feedback, specified=True, assertion=assertion)
        turn = self._current = max(
            range(len(self._authors)), key=lambda n: self._weights[n] / (1 + 2 * self._attempts[n])
        )
        number = self._attempts[turn]
        self._attempts[turn] += 1
        draft.is_first = not number
        try:
            return self._authors[turn].write(
                tree, replace(self._feedback[turn], number=number, symptoms=feedback.symptoms), draft
            )
        except Impossible as obstacle:
            self._weights[turn] = 0
            if not any(self._weights):
                raise
            raise Rejected(str(obstacle)) from obstacle
