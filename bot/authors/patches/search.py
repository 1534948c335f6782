"""Asks for a few lines at one spot after another, all with one prompt, which the server then has in its cache."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice, takewhile

from bot.authors.patches import openings, splices
from bot.authors.patches.excerpt import excerpt, rows_around
from bot.authors.patches.forks import Forks
from bot.authors.patches.invention import invented, omitted, reversed_conditions
from bot.authors.patches.openings import Opening
from bot.authors.patches.spots import code_rows, ranked_spots
from bot.core.change import FileEdit
from bot.core.errors import Rejected
from bot.core.task import Task
from bot.core.text import Splice, indentation, one_line, spliced, split, words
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
ALTERNATIVES = 4  # tokens at each place
FIRST_FORKS, LATER_FORKS = 2, 4  # at the first visit to a spot, and at each later one
MOST_READINGS = 2  # of one reply


@dataclass(frozen=True)
class _Question:
    opening: Opening
    may_bring_names: bool = True  # true of the model's likeliest reply, and of a guard, which needs a name to test
    is_sampled: bool = False
    may_fork: bool = True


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
        self._run = coverage.failing
        self._forks: dict[str, Forks] = {}  # by the frame of their opening
        self._visits: Counter[int] = Counter()
        self._seen: set[tuple[tuple[int, str], ...]] = set()
        self._best: tuple[frozenset[str], str] = (frozenset(), "")  # the most tests fixed, and the file that does it
        self._replies = 0
        self._begun: set[str] = set()
        self._unasked: Iterator[_Question] = iter(())  # left by an attempt whose edit passed its trial

    def edit(self, tree: str, means: Means) -> FileEdit:
        """With failing tests, the first of several replies that passes them. Else the first that can be read."""
        row = max(self._scores, key=self._promise)
        visit = self._visits[row]
        self._visits[row] += 1
        if not self._symptoms:
            return self._unaided(row, visit, means)
        reason, fixed_before = "no reply changes the line", self._best[0]
        self._unasked = chain(self._unasked, self._questions(row, visit, self._visits.total() == 1))
        answers = (
            (text, question.may_bring_names) for question in self._unasked for text in self._candidates(question, means)
        )
        for text, may_bring_names in chain(((text, False) for text in self._without(row)), answers):
            try:
                if self._is_new(text):
                    return self._with_doubts(self._passing(tree, text, self._symptoms, means), may_bring_names)
            except Rejected as rejection:
                reason = str(rejection)
        if self._best[0] != fixed_before:  # it may be all that this task can do, with the rest up to another
            return self._with_doubts(means.as_edit(self._best[1]), False)
        raise Rejected(f"at `{one_line(self.target.source.lines[row], 40)}`, {reason}")

    def _promise(self, row: int) -> float:
        """A spot's score, less for each visit to it or to another line of its statement."""
        statement_at = self.target.source.statement_at
        nearby = sum(count for other, count in self._visits.items() if statement_at(other) == statement_at(row))
        return (0.5 + max(0, self._scores[row])) / (1 + self._visits[row] + nearby)

    def _without(self, row: int) -> Iterator[str]:
        """The file without a line, if the task asks for something to stop and has all the line's names."""
        source = self.target.source
        if self._task.scope.removal and set() < source.names(row, row + 1) <= words(self._task.text):
            with suppress(Rejected):
                yield checked(spliced(source.lines, [Splice(row, row + 1, [])]), self.target, self._task)

    def _questions(self, row: int, visit: int, is_first: bool) -> Iterator[_Question]:
        """Those that start alike come together, since the server then reads that start once."""
        target, task, body = self.target, self._task, code_rows(self.target)
        rewrite = openings.rewrite(target, row)
        if not visit:
            yield _Question(rewrite)
            # A condition that let a failing test into its block is too wide.
            narrows = not self._run or next((other for other in body if other > row), row) in self._run
            if extension := openings.extension(target, row, narrows=narrows):
                yield _Question(extension, may_fork=False)  # the model did not choose its start
        for _ in range(LATER_FORKS if visit else FIRST_FORKS):
            yield self._fork(rewrite) or _Question(rewrite, may_bring_names=False, is_sampled=True)
        # A missing check most often belongs at the top, above all if the task names a special case.
        if is_first and (top := openings.guard(target, body[0], task)):
            yield _Question(top)
            names_case = task.clues.values or task.clues.results or task.clues.raises
            yield from filter(None, (self._fork(top) for _ in range(LATER_FORKS if names_case else 0)))
        if not visit and row != body[0] and (guard := openings.guard(target, row, task)):
            yield _Question(guard)
        if visit or row == body[0]:
            is_asked = visit > (row != body[0])
            yield _Question(openings.lead(target, row, task), may_bring_names=not is_asked, is_sampled=is_asked)

    def _fork(self, opening: Opening) -> _Question | None:
        begun = self._forks[opening.frame].take() if opening.frame in self._forks else None
        return _Question(replace(opening, begun=begun), may_bring_names=opening.form == "guard") if begun else None

    def _unaided(self, row: int, visit: int, means: Means) -> FileEdit:
        """Samples must agree, which means more if they were asked for in different ways."""
        opening = openings.lead(self.target, row, self._task) if visit % 2 else openings.rewrite(self.target, row)
        for text in self._candidates(_Question(opening, is_sampled=visit > 1), means):
            return means.as_edit(text)
        raise Rejected(f"the reply holds no edit at `{one_line(self.target.source.lines[row], 40)}`")

    def _is_new(self, text: str) -> bool:
        source, count = self.target.source.with_text(text), len(self._seen)
        end = self.target.end + len(source.lines) - len(self.target.source.lines)
        self._seen.add(tuple(source.shape(self.target.start, end)))
        return len(self._seen) > count

    def _with_doubts(self, edit: FileEdit, may_bring_names: bool) -> FileEdit:
        assert self._symptoms
        inventions = invented(edit, self._task, self._symptoms.description, only_values=may_bring_names)
        opposites = reversed_conditions(edit, self._task)
        return replace(edit, invented=inventions, omitted=omitted(edit, self._task), reversed=opposites)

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

    def _candidates(self, question: _Question, means: Means) -> Iterator[str]:
        """The file with each reading of one reply."""
        opening, language = question.opening, self.target.source.language
        assert language
        if opening.begun and opening.prefill in self._begun:  # a fork may start as an extension did
            return iter(())
        self._begun.add(opening.prefill)
        self._replies += 1
        may_fork = bool(self._symptoms) and question.may_fork and opening.form != "lead" and not question.is_sampled
        request = replace(
            means.request,
            prefill=opening.prefill,
            temperature=TEMPERATURE if question.is_sampled else 0,
            seed=self._replies,
            top_p=TOP_P,
            alternatives=ALTERNATIVES * may_fork,
            is_amid_code=True,
        )

        def past_frame(text: str) -> str:
            return opening.begun + text.removeprefix(opening.prefill)

        def is_complete(text: str) -> bool:
            if not opening.is_continued_by(text := past_frame(text)):
                return self._replies > 1  # the first is read whole, in case the model never goes on
            lines = self._lines(opening.row, text.rpartition("\n")[0])
            return "\n```" in text or text.count("\n") > REPLY_LINES or self._is_settled(opening, lines)

        reply = means.ask(request, is_complete)
        if not opening.is_continued_by(text := past_frame(reply.text)):
            if self._replies == 1:
                raise StartedAfresh(reply)
            return iter(())
        if may_fork:
            self._forks.setdefault(opening.frame, Forks(language.line_comment)).add(opening.begun, reply.tokens)
        is_cut = reply.ending != "stop" or is_complete(reply.text)
        lines = self._lines(opening.row, text.rpartition("\n")[0] if is_cut else text)
        return islice((text for text, _ in groupby(self._readings(opening, lines))), MOST_READINGS)

    def _is_settled(self, opening: Opening, lines: list[str]) -> bool:
        """Whether further lines would add nothing: these are a copy, rejoin the old code, or are the line rewritten."""
        row = opening.row
        old = self.target.source.lines[row : row + (1 if opening.form == "guard" else 2)]
        is_copy = [line.strip() for line in lines] == [line.strip() for line in old]
        is_rewritten = opening.form == "rewrite" and len(lines) == 1 and closest(lines[0], old[:1]) is not None
        return is_copy or is_rewritten or bool(splices.rejoin(self.target, row, lines))

    def _readings(self, opening: Opening, lines: list[str]) -> Iterator[str]:
        target, row = self.target, opening.row
        is_guard = opening.form == "guard"
        first = splices.first_block_before(row, lines) if is_guard else splices.in_place_of_another(target, row, lines)
        for splice in chain(first, splices.splices_for(target, row, lines)):
            if not splices.starts_to_mutate(target, splice):
                with suppress(Rejected):
                    text = spliced(target.source.lines, splices.with_twins(target, splice, self._task))
                    yield checked(text, target, self._task)

    def _lines(self, row: int, reply: str) -> list[str]:
        """The code in a reply, at the indentation of the row. What goes on from the frame's last line is no code."""
        source = self.target.source
        assert source.language
        lines = takewhile(lambda line: "```" not in line, split(reply + "\n")[1:])
        code = [line for line in lines if line.strip() and not line.lstrip().startswith(source.language.line_comment)]
        bare = [splices.without_new_comment(self.target, line) for line in code]
        return splices.aligned(bare, indentation(source.lines[row]))
