"""Whether the fix of a finding keeps behaviour, where no tool vouches for that."""

from collections.abc import Sequence
from dataclasses import replace

from bot.core.change import Change
from bot.core.paths import is_test_file
from bot.core.text import changes, words
from bot.edit.parts import successors
from bot.edit.replay import edit_sources
from bot.edit.silencing import silencing
from bot.index.definitions import Index
from bot.index.files import source_in
from bot.languages.base import import_statements
from bot.languages.source import Source, rows
from bot.verify.comparison import Comparison
from bot.verify.goals.base import Answer, Goal, Met, Unknown, Unmet, Verifier
from bot.verify.goals.behaviour import KeepBehaviour
from bot.verify.goals.text import Document
from bot.verify.project import Suite
from bot.verify.runs import Run
from bot.verify.trace import Trace, trace

MOST_TESTS = 3  # for each changed statement


class Clear(Goal):
    """Nothing is silenced. Either what the code does is written as before, or tests run it and its calls stay."""

    def __init__(self, verifier: Verifier) -> None:
        super().__init__(verifier)
        self._keep, self._document = KeepBehaviour(verifier), Document(verifier)
        self._traces: dict[Suite, tuple[str, Trace]] = {}  # each with the tree that it was taken on

    def check(self, comparison: Comparison, change: Change) -> Answer:
        """`change` has one edit, of a file as the comparison's base has it."""
        old, new = edit_sources(change.edits[0])
        if reason := silencing(old, new):
            return Unmet(reason)
        if not _keeps_imports(old, new):
            return Unknown(change, "it changes what the file imports or exports")
        hunks = [(start, end) for start, end, _ in changes(old.lines, new.lines)]
        changed = {row for start, end in hunks for row in range(start, max(end, start + 1))} - old.import_rows
        holders = {row: old.holder(row) or old.holder(row - 1) for row in changed}
        keys = tuple({holder.key for holder in holders.values() if holder and holder.kind == "function"})
        change = replace(change, edits=(replace(change.edits[0], probes=keys),))
        if old.essence == new.essence:
            is_documented = old.shape() == new.shape() and words(new.text) - words(old.text)
            return self._document.check(comparison, replace(change, docs_only=True)) if is_documented else Met(change)
        changed = {row for row in changed if old.shape(row, row + 1) or holders[row]}
        if is_test_file(old.path) or not keys or not all(h and h.key in keys for h in map(holders.get, changed)):
            return Unknown(change, "it changes code that is a test or in no function, so no call shows what it does")
        reaching = [self._tests_running(comparison, old, row) for row in changed]
        if not all(reaching):
            return Unknown(change, "no test is seen to run the lines that it changes")
        focus = tuple(dict.fromkeys(test for tests in reaching for test in tests[:MOST_TESTS]))
        answer = self._keep.check(replace(comparison, focus=focus), change)
        return replace(answer, level="exercised") if isinstance(answer, Met) else answer

    def _tests_running(self, comparison: Comparison, source: Source, row: int) -> Sequence[str]:
        """One trace serves every fix, since lines can be followed from tree to tree."""
        if not (suite := self.comparer.project.suite(source.path)) or not (statement := source.statement_at(row)):
            return ()
        if suite not in self._traces:
            paths = Index(self.comparer.repo, comparison.base).near([source.path]).code_files
            taken = trace(self.comparer.runs, suite, Run(comparison.base), comparison.before.seconds, paths)
            self._traces[suite] = comparison.base, taken
        tree, taken = self._traces[suite]
        then = successors(source.lines, source_in(self.comparer.repo, tree, source.path).lines)
        tests = taken.tests_running((source.path, then[row] + 1) for row in rows(statement) if row in then)
        return list(filter(comparison.before.passed, tests))


def _keeps_imports(old: Source, new: Source) -> bool:
    """Names may come or go, but none may come from elsewhere. A package's own imports are its exports."""
    had, has = ([words(statement) for statement in import_statements(source)] for source in (old, new))
    only_adds = all(any(statement <= other for other in has) for statement in had)
    only_drops = all(any(statement <= other for other in had) for statement in has)
    return only_adds or (only_drops and not old.path.endswith("__init__.py"))
