"""Asks for a few lines at one spot after another, all with one prompt, which the server then has in its cache."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice, takewhile

from bot.authors.patches.excerpt import excerpt, rows_around
from bot.authors.patches.invention import invented
from bot.authors.patches.splices import aligned, in_place_of_another, rejoin, splices_for, starts_to_mutate, with_twins
from bot.authors.patches.spots import code_rows, ranked_spots
from bot.core.change import FileEdit
from bot.core.errors import Rejected
from bot.core.task import Task
from bot.core.text import indentation, one_line, spliced, split
from bot.edit.parts import closest
from bot.edit.replay import merge
from bot.edit.reply import checked
from bot.index.target import Target
from bot.model.client import Reply
from bot.model.server import Request
from bot.verify.symptoms import Coverage, Symptoms

REPLY_LINES = 4
# With the usual top-p, a sample of one line is nearly always the same as the last, or a copy.
TEMPERATURE, TOP_P = 1.0, 1.0
LINES_ABOVE = 2
MOST_READINGS = 2  # of one reply
# The replies of one attempt: whether each rewrites the spot's line or goes on from above it, and whether it is greedy.
_FIRST_VISIT = ((True, True), *[(True, False)] * 3, (False, True))
_LATER_VISIT = (*[(True, False)] * 3, *[(False, False)] * 2)


class StartedAfresh(Exception):
    """The reply does not go on from its prefill, so this model cannot be led to a line."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


@dataclass(frozen=True)
class Means:
    """What an attempt works with."""

    request: Request  # with the prompt that all attempts share
    ask: Callable[[Request, Callable[[str], bool]], Reply]
    as_edit: Callable[[str], FileEdit]  # of the file's new text; raises `Rejected`


class PatchSearch:
    """For one version of one function."""

    def __init__(self, task: Task, target: Target, symptoms: Symptoms | None) -> None:
        self.target = target
        self._task = task
        self._symptoms = symptoms
        coverage, failure = (symptoms.coverage(target), symptoms.description) if symptoms else (Coverage(), "")
        scores = ranked_spots(task, target, coverage, failure)
        shown = rows_around(target, scores)
        self.excerpt = excerpt(target, shown)
        self._scores = {row: score for row, score in scores.items() if row in shown}
        self._visits: Counter[int] = Counter()
        self._seen: set[tuple[tuple[int, str], ...]] = set()
        self._best: tuple[frozenset[str], str] = (frozenset(), "")  # the most tests fixed, and the file that does it
        self._replies = 0

    def edit(self, tree: str, means: Means) -> FileEdit:
        """With failing tests, the first of several replies that passes them. Else the first that can be read."""
        row = max(self._scores, key=lambda row: (0.5 + self._scores[row]) / (1 + 2 * self._visits[row]))
        visit = self._visits[row]
        self._visits[row] += 1
        if not self._symptoms:
            return self._unaided(row, visit, means)
        plan = _LATER_VISIT if visit else _FIRST_VISIT
        reason, fixed_before = "no reply changes the line", self._best[0]
        for rewrites, is_greedy in plan:
            for text in filter(self._is_new, self._candidates(row, rewrites, is_greedy, means)):
                try:
                    edit = self._passing(tree, text, self._symptoms, means)
                except Rejected as rejection:
                    reason = str(rejection)
                else:
                    return edit if is_greedy else self._as_sample(edit, self._symptoms)
        if self._best[0] != fixed_before:  # it may be all that this task can do, with the rest up to another
            return self._as_sample(means.as_edit(self._best[1]), self._symptoms)
        raise Rejected(f"at `{one_line(self.target.source.lines[row], 40)}`, {reason}")

    def _unaided(self, row: int, visit: int, means: Means) -> FileEdit:
        """Samples must agree, which means more if they were asked for in different ways."""
        for text in self._candidates(row, not visit % 2, visit < 2, means):
            return means.as_edit(text)
        raise Rejected(f"the reply holds no edit at `{one_line(self.target.source.lines[row], 40)}`")

    def _is_new(self, text: str) -> bool:
        source, count = self.target.source.with_text(text), len(self._seen)
        end = self.target.end + len(source.lines) - len(self.target.source.lines)
        self._seen.add(tuple(source.shape(self.target.start, end)))
        return len(self._seen) > count

    def _as_sample(self, edit: FileEdit, symptoms: Symptoms) -> FileEdit:
        return replace(edit, invented=invented(edit, self._task, symptoms.description))

    def _passing(self, tree: str, text: str, symptoms: Symptoms, means: Means) -> FileEdit:
        """Raises `Rejected`. An edit that fixes some of the tests is combined with the best one so far."""
        edit = means.as_edit(text)
        trial, (fixed, best) = symptoms.trial(tree, edit), self._best
        if not trial.failure:
            return edit
        if len(trial.fixed) > len(fixed):
            self._best = trial.fixed, text
        both = merge(self.target.source.text, best, text) if trial.fixed - fixed and fixed - trial.fixed else None
        if both and both not in (best, text):
            return self._passing(tree, both, symptoms, means)
        raise Rejected(trial.failure)

    def _candidates(self, row: int, rewrites: bool, is_greedy: bool, means: Means) -> Iterator[str]:
        """The file with each reading of one reply."""
        self._replies += 1
        prefill = self._rewrite(row) if rewrites else self._lead(row)
        request = replace(means.request, prefill=prefill, seed=self._replies, top_p=TOP_P, is_amid_code=True)

        def is_complete(text: str) -> bool:
            if not _goes_on(text := text.removeprefix(prefill), rewrites):
                return self._replies > 1  # the first is read whole, in case the model never goes on
            lines = self._lines(row, text.rpartition("\n")[0])
            return "\n```" in text or text.count("\n") > REPLY_LINES or self._is_settled(row, lines, rewrites)

        reply = means.ask(replace(request, temperature=0 if is_greedy else TEMPERATURE), is_complete)
        if not _goes_on(text := reply.text.removeprefix(prefill), rewrites):
            if self._replies == 1:
                raise StartedAfresh(reply)
            return iter(())
        is_cut = reply.ending != "stop" or is_complete(text)
        lines = self._lines(row, text.rpartition("\n")[0] if is_cut else text)
        return islice((text for text, _ in groupby(self._readings(row, lines))), MOST_READINGS)

    def _is_settled(self, row: int, lines: list[str], rewrites: bool) -> bool:
        """Whether further lines would add nothing: these are a copy, rejoin the old code, or are the line rewritten."""
        old = self.target.source.lines[row : row + 2]
        is_copy = [line.strip() for line in lines] == [line.strip() for line in old]
        is_rewritten = rewrites and len(lines) == 1 and closest(lines[0], old[:1]) is not None
        return is_copy or is_rewritten or bool(rejoin(self.target, row, lines))

    def _readings(self, row: int, lines: list[str]) -> Iterator[str]:
        source = self.target.source
        fitted = chain(in_place_of_another(self.target, row, lines), splices_for(self.target, row, lines))
        for splice in (splice for splice in fitted if not starts_to_mutate(self.target, splice)):
            with suppress(Rejected):
                yield checked(
                    spliced(source.lines, with_twins(self.target, splice, self._task)), self.target, self._task
                )

    def _lines(self, row: int, reply: str) -> list[str]:
        """The code in a reply, at the indentation of the row. What goes on from the prefill's last line is no code."""
        source = self.target.source
        assert source.language
        lines = takewhile(lambda line: "```" not in line, split(reply + "\n")[1:])
        code = [line for line in lines if line.strip() and not line.lstrip().startswith(source.language.line_comment)]
        return aligned(code, indentation(source.lines[row]))

    def _fence(self) -> str:
        assert self.target.source.language
        return f"```{self.target.source.language.name}"

    def _rewrite(self, row: int) -> str:
        line = self.target.source.lines[row].strip()
        return f"The line to change is:\n{self._fence()}\n{line}\n```\nIt should be:\n{self._fence()}"

    def _lead(self, row: int) -> str:
        """The lines above the row, and then the task as a comment."""
        source, symbol = self.target.source, self.target.symbol
        assert source.language and symbol
        above = [source.lines[other] for other in code_rows(self.target) if other < row][-LINES_ABOVE:]
        comment = f"{indentation(source.lines[row])}{source.language.line_comment} {one_line(self._task.text, 200)}"
        return f"{self._fence()}\n{''.join(above) or source.header(symbol) + chr(10)}{comment}"


def _goes_on(reply: str, rewrites: bool) -> bool:
    """After a fence comes a new line. A comment may first be finished."""
    return bool(re.match(r"[ \t]*\n(?!\s*```\w)" if rewrites else r"(?!\s*```\w)[\s.,:;]", reply))
