"""Takes back the parts of a passing edit that its task does not need."""

import re
from collections.abc import Iterable
from dataclasses import replace

from bot.core.change import Change
from bot.core.errors import Rejected
from bot.core.paths import is_test_file
from bot.core.task import GoalKind, Task
from bot.core.text import changes
from bot.edit.parts import Part, lost_actions, parts_of
from bot.edit.replay import edit_sources
from bot.index.target import is_stub
from bot.index.terms import COMMON, terms_of
from bot.languages.registry import parse
from bot.languages.source import Source
from bot.verify.behaviour import Behaviour, Call, Pair
from bot.verify.comparison import Comparer, Comparison
from bot.verify.observer import Observer

MAX_TRIALS = 8


class Trimmer:
    def __init__(self, comparer: Comparer, observer: Observer) -> None:
        self._comparer = comparer
        self._observer = observer

    def trimmed(self, comparison: Comparison, change: Change) -> Change:
        task, tried = change.task, set[Part]()
        for index, edit in enumerate(change.edits):
            old = parse(edit.path, edit.before or "")
            if any(key not in old.symbols or is_stub(old, old.symbols[key]) for key in edit.probes):
                continue  # new code is all of a piece
            while len(tried) < MAX_TRIALS:
                new = parse(edit.path, change.edits[index].after or "")
                parts = (part for part in parts_of(old, new) if part not in tried and _may_go(part, old, new, task))
                if not (part := next(parts, None)):
                    break
                tried.add(part)
                edits = (*change.edits[:index], replace(edit, after=part.without), *change.edits[index + 1 :])
                is_layout = new.with_text(part.without).shape() == new.shape()
                if is_layout or self._serves_as_well(comparison, change, replace(change, edits=edits), part):
                    change = replace(change, edits=edits)
        return change

    def _serves_as_well(self, comparison: Comparison, whole: Change, smaller: Change, part: Part) -> bool:
        if not comparison.fixed and not part.lost and not _is_import(part):
            return False  # new code that no observed call shows may serve one that was not tried
        try:
            if not self._comparer.does_as_well(comparison, smaller):
                return False
        except Rejected:
            return False
        if whole.task.goal is GoalKind.KEEP:
            return not part.added
        if comparison.fixed and part.added and _identifiers(part.added) == _identifiers(part.lost):
            return True  # only a number or an operator differs, so no other part depends on this one
        had, has = (self._observer.behaviour(comparison, change) for change in (whole, smaller))
        for key, pair in has.pairs.items():  # a mixture of old and new lines must do nothing that neither did
            if pair.differs and key in had.pairs and not _is_mixture(pair, had.pairs[key].after):
                return False
        if comparison.fixed:
            return True
        if not part.added:
            return bool(has.wanted)
        # Without a test, nothing tells an extra from a step of the task, so each wanted call must stay as it is.
        is_same = all(has.pairs.get(key) == pair for key, pair in had.pairs.items() if pair in had.wanted)
        return bool(has.wanted) and is_same


def _is_import(part: Part) -> bool:
    return all(re.match(r"(?:import|from|use) |\s*$", line) for line in part.added)


def _identifiers(lines: Iterable[str]) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", "".join(lines)))


def _is_mixture(pair: Pair, whole: Call) -> bool:
    """Whether a call's result, and each of its effects, is that of the old code or of the whole edit."""
    models = [whole, *filter(None, [pair.before])]
    results = [(call.returned, call.raised) for call in models]
    effects = {effect for call in models for effect in call.effects}
    return (pair.after.returned, pair.after.raised) in results and set(pair.after.effects) <= effects


def _is_about(task: Task, names: Iterable[str]) -> bool:
    spoken = " ".join([*task.clues.words, *map(str, task.clues.values)])
    shared = set(terms_of(" ".join(names))) & set(terms_of(spoken))
    return bool(shared - set(terms_of("error exception"))) or bool(set(names) & set(spoken.split()) - COMMON)


def _may_go(part: Part, old: Source, new: Source, task: Task) -> bool:
    """Whether a part may be taken back. One that looks like some of the task stays, even if no test needs it."""
    smaller = new.with_text(part.without)
    if smaller.shape() == old.shape() or smaller.syntax_error(old) or smaller.undefined_names(old):
        return False
    if smaller.shape() == new.shape():
        return not task.scope.docs and not part.lost
    lost, added = (set(re.findall(r"\w+", "".join(lines))) for lines in (part.lost, part.added))
    if not added:
        return not (task.scope.several_parts and task.scope.removal) and not _is_about(task, lost - new.names())
    in_use = (added - lost - old.names()) & smaller.names()  # the same step is taken elsewhere too
    return _is_import(part) or not (task.scope.several_parts or in_use or _is_about(task, added - lost))


def unexplained_loss(change: Change, behaviour: Behaviour) -> str | None:
    """An action or a check that an edit drops, although nothing shows that the task is about it."""
    changed = [(pair.before, pair.after) for pair in behaviour.changed if pair.before]
    only_effects = changed and all((old.returned, old.raised) == (new.returned, new.raised) for old, new in changed)
    for edit in change.edits:
        old, new = edit_sources(edit)
        only_deletes = not any(lines for _, _, lines in changes(old.lines, new.lines))
        for row in lost_actions(old, new):
            is_asked = (only_effects or only_deletes) and not is_test_file(edit.path)
            if not (is_asked or _is_about(change.task, old.names(row, row + 1) - new.names())):
                return old.lines[row].strip()
    return None
