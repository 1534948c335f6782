"""The goals that are about what code does: pass tests, change behaviour, or keep it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from bot.core.change import Change
from bot.core.errors import Impossible
from bot.core.paths import is_test_file
from bot.core.task import GoalKind, task_id
from bot.core.text import listing
from bot.edit.replay import edit_sources
from bot.languages.report import EXAMPLE
from bot.verify.behaviour import Behaviour
from bot.verify.comparison import Comparison
from bot.verify.goals.base import Answer, Goal, Met, Unknown, Unmet, Verifier, lacking_addition
from bot.verify.ownership import tests_of_task
from bot.verify.trimming import Trimmer
from bot.verify.voting import count_votes


class _AboutBehaviour(Goal):
    def trimmed(self, comparison: Comparison, change: Change) -> Change:
        return Trimmer(self.comparer, self.observer).trimmed(comparison, change)


class PassTests(_AboutBehaviour):
    """Tests or examples that belong to the task failed before, and pass now."""

    def witness_candidates(self, standing: Comparison, outline: Change) -> list[str]:
        if outline.task.tests:
            return list(outline.task.tests)
        tests = self._own(standing, outline, self.comparer.own_red_tests(standing, outline))
        if outline.task.goal is GoalKind.PASS_TESTS and not tests:
            if any(is_test_file(edit.path) for edit in outline.edits):
                raise Impossible("a test that is to pass is not edited; put the task on the code that it tests")
            raise Impossible(f"no such failing test runs {outline.task.symbol or outline.task.path}")
        return tests

    def _own(self, comparison: Comparison, change: Change, red: Sequence[str]) -> list[str]:
        return tests_of_task(self.observer, self.comparer.repo, comparison, change, red)

    def check(self, comparison: Comparison, change: Change) -> Answer:
        return self.witnessed(comparison, change) or Unmet("no test of the task's failed before it and passes now")

    def witnessed(self, comparison: Comparison, change: Change) -> Met | None:
        own = self._own(comparison, change, comparison.fixed)
        if not own or not (witnesses := self.prover.evidence(comparison, change, own).witnesses):
            return None
        task, behaviour = change.task, self.observer.behaviour(comparison, change)
        is_other_outcome = (task.clues.results or task.clues.raises) and behaviour.changed and not behaviour.wanted
        if is_other_outcome and not task.owns_red_tests and not witnesses[0].startswith(EXAMPLE):
            return None
        return Met(change, witnesses, behaviour.summary())


class ChangeBehaviour(PassTests):
    """A test of the task's own passes now. Or else calls differ from the old code's, and samples agree on how."""

    def __init__(self, verifier: Verifier) -> None:
        super().__init__(verifier)
        self._samples: list[Change] = []

    def check(self, comparison: Comparison, change: Change) -> Answer:
        if met := self.witnessed(comparison, change):
            return met
        clues, behaviour = change.task.clues, self.observer.behaviour(comparison, change)
        edits_tests = any(is_test_file(edit.path) for edit in change.edits)
        others = () if edits_tests or not comparison.fixed else self.prover.evidence(comparison, change).witnesses
        if others and not (behaviour.wanted and (clues.results or clues.raises)):  # those tests explain the change
            return Met(_as_fix_of(others, change), others, behaviour.summary())
        if not behaviour.pairs:
            return Unknown(change, "no test asks for the edit, and its calls cannot be observed", is_final=True)
        if behaviour.broken:
            return Unmet(f"the edit breaks {behaviour.broken}")
        if not behaviour.changed and _is_idle(change):
            return Unmet("the edit changes nothing about what the code does")
        doubt = _doubt(behaviour) or lacking_addition(change)
        if not doubt and not any(sample is change for sample in self._samples):
            self._samples.append(change)
        if not self._samples:
            return Unknown(change, f"no test asks for the edit, and {doubt}", behaviour.summary())
        behaviours = [self.observer.behaviour(comparison, sample) for sample in self._samples]
        tally = count_votes(behaviours, has_parts=change.task.scope.several_parts)
        leader, calls = self._samples[tally.leader], behaviours[tally.leader].summary()
        if tally.doubt:
            return Unknown(leader, f"no test asks for the edit, and too few samples agree: {tally.doubt}", calls)
        return Met(leader, calls=calls)


def _doubt(behaviour: Behaviour) -> str | None:
    if not behaviour.changed:
        return "on every call that was tried, it behaves as the old code did"
    if harm := behaviour.crashes_on_empty or behaviour.changed_default:
        return f"it breaks {harm}"
    ordered = listing([*behaviour.clues.raises, *map(repr, behaviour.clues.results)])
    return None if behaviour.wanted else f"no changed call gives {ordered or 'more than a crash or a reworded error'}"


def _is_idle(change: Change) -> bool:
    """Whether an edit brings only local names, so that no call which went untried could differ either."""
    for edit in change.edits:
        old, new = edit_sources(edit)
        before, after = (Counter(token for _, token in source.shape()) for source in (old, new))
        bound = set(re.findall(r"([\w$]+)\s*=(?!=)", new.text))
        if set((after - before) + (before - after)) - bound - {"=", "(", ")", ";", "const", "let", "var", "pass"}:
            return False
    return True


def _as_fix_of(tests: Sequence[str], change: Change) -> Change:
    """The same edit as the work of another task, so that the comment stays."""
    text = f"make {listing(tests, 1)} pass"
    task = replace(change.task, id=task_id(change.task.id, text), text=text, asks_for_fix=True)
    return replace(change, task=task, edits=tuple(replace(edit, task_id="") for edit in change.edits))


class KeepBehaviour(_AboutBehaviour):
    """The code differs, calls were observed, and they give what they gave before."""

    def check(self, comparison: Comparison, change: Change) -> Answer:
        behaviour = self.observer.behaviour(comparison, change)
        known = [(pair, pair.before) for pair in behaviour.pairs.values() if pair.before]
        if changed := [pair for pair, before in known if pair.after.outcome() != before.outcome()]:
            return Unmet(f"the edit changes behaviour: {min(map(str, changed), key=len)}")
        if lack := lacking_addition(change):
            return Unmet(lack)
        if not any(pair.after.is_varied for pair, _ in known):
            return Unknown(change, "its calls cannot be observed, so nothing shows that they stay", is_final=True)
        return Met(change)
