"""Searches for a change in one place that makes a nearly right function pass its tests.

Hundreds of such changes can be tested in the time that a model takes to write a line.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from bot.core.change import Change, FileEdit
from bot.core.paths import is_test_file
from bot.core.text import Splice, spliced
from bot.edit.imports import without_orphaned_imports
from bot.edit.replay import edit_sources
from bot.edit.trees import edited_tree
from bot.index.files import source_in
from bot.languages.report import EXAMPLE
from bot.verify.comparison import Comparison
from bot.verify.goals.base import Verifier
from bot.verify.observer import failing_calls
from bot.verify.runs import Run

MAX_VARIANTS, MOST_OFFERED = 500, 3
# Tests that make fewer different calls than this, or let more variants through, are too weak to choose one.
LEAST_CASES, MOST_PASSING = 3, 6
SURE_CASES = 6  # with fewer, the variants that pass must also behave alike


class RepairSearch:
    def __init__(self, verifier: Verifier, standing: Comparison) -> None:
        """`standing` has the tests before any edit, and the task's outline as its change."""
        self._comparer, self._observer = verifier.comparer, verifier.observer
        self._standing = standing

    def repairs(self, near_miss: Change | None) -> Iterator[Change]:
        """Candidates that are worth the whole suite: from the code as it stands, and then from a failed candidate."""
        for start in filter(None, (self._standing.changes[0], near_miss)):
            yield from filter(self._keeps_what_worked, self._passing(start)[:MOST_OFFERED])

    def _passing(self, change: Change) -> list[Change]:
        """Variants of a change that pass the tests which run it, the likeliest first."""
        comparer, standing, edit = self._comparer, self._standing, change.edits[0]
        old, source = edit_sources(edit)
        if len(change.edits) > 1 or len(edit.probes) != 1 or not source.language or is_test_file(edit.path):
            return []
        symbol = source.symbols[edit.probes[0]]
        variants = list(islice(source.language.variants(source, symbol), MAX_VARIANTS))
        if not (variants := list(self._screen(change, variants, comparer.own_red_tests(standing, change)))):
            return []
        cases = self._screen(
            change, variants, comparer.running(standing.base, [edit], standing.checks, standing.before)
        )
        if len(cases) > MOST_PASSING or max(cases.values(), default=0) < LEAST_CASES:
            return []
        texts = (spliced(source.lines, [Splice(symbol.line, symbol.end, [variant])]) for variant in cases)
        tidied = (without_orphaned_imports(old, source.with_text(text)) for text in texts)
        found = [replace(change, edits=(replace(edit, after=text),), docs_only=False) for text in tidied]
        if max(cases.values()) >= SURE_CASES:
            return found
        first, *others = (self._observer.behaviour(standing, repair) for repair in found)
        return [] if any(map(first.disagreement, others)) else found

    def _screen(self, change: Change, variants: Sequence[str], tests: Sequence[str]) -> dict[str, int]:
        """The variants that pass some tests, each with the number of different calls that it got."""
        repo, standing, edit = self._comparer.repo, self._standing, change.edits[0]
        only = tuple(test for test in tests if not test.startswith(EXAMPLE))
        tree = edited_tree(repo, standing.base, change.edits)
        source = source_in(repo, tree, edit.path)
        marked = source.language and source.language.with_variants(source, source.symbols[edit.probes[0]])
        if not only or not variants or not marked:
            return {}
        tree = edited_tree(repo, tree, [FileEdit(edit.path, source.text, marked)])
        run = Run(tree, only, variants=tuple(variants), driven=source.language)
        report = self._comparer.runs.run(standing.checks, run, standing.seconds)
        failed = {note["variant"] for note in report.notes if note["case"] is None}
        calls = {(note["variant"], note["case"]) for note in report.notes if note["variant"] not in failed}
        cases = Counter(number for number, _ in sorted(calls))
        return {} if report.problem else {variants[number]: count for number, count in cases.items()}

    def _keeps_what_worked(self, repair: Change) -> bool:
        """Of the calls that the tests make, only one at which a test failed may have another outcome."""
        standing = self._standing
        calls = self._observer.calls_before(standing, repair)
        failing = {call.key() for call in failing_calls(calls, [*standing.red, *standing.before.having("xfailed")])}
        worked = {call.key() for call in calls} - failing
        behaviour = self._observer.behaviour(standing, repair)
        return bool(behaviour.changed) and not any(pair.after.key() in worked for pair in behaviour.changed)
