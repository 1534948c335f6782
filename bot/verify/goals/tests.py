"""The goal of adding tests: they pass repeatedly, and each catches a planted fault that the suite missed."""

from collections.abc import Sequence

from bot.core.change import Change, FileEdit
from bot.edit.trees import edited_tree
from bot.index.files import source_in
from bot.languages.report import short_name
from bot.verify.comparison import Comparer, Comparison
from bot.verify.faults import faults_in
from bot.verify.goals.base import Answer, Goal, Met, Unmet
from bot.verify.runs import Run


def catches(comparer: Comparer, standing: Comparison, tree: str, tests: Sequence[str]) -> dict[str, list[str]]:
    """For each of some new tests in `tree`, the faults that it catches and no old test does.

    `standing` has the tests without them, and its change has the function as the probe of its first edit.
    """
    runs, edit, checks = comparer.runs, standing.changes[0].edits[0], standing.checks
    source, seconds = source_in(comparer.repo, tree, edit.path), standing.seconds
    old = comparer.running(standing.base, [edit], checks, standing.before)
    found: dict[str, list[str]] = {test: [] for test in tests}
    for fault in faults_in(source, source.symbols[edit.probes[0]]):
        faulty = edited_tree(comparer.repo, tree, [FileEdit(edit.path, source.text, fault.text)])
        report = runs.run(checks, Run(faulty, (*old, *tests)), seconds)
        if not report.problem and all(report.passed(test) for test in old if standing.before.passed(test)):
            for test in set(tests).intersection(report.having("failed")):
                found[test].append(fault.description)
    return found


class AddTests(Goal):
    """The author has kept only tests that catch a fault, and says which in the change."""

    def check(self, comparison: Comparison, change: Change) -> Answer:
        new = tuple(test for test in comparison.after.tests if test not in comparison.before.tests)
        again = self.comparer.runs.run(comparison.checks, Run(comparison.tree, new, repeat=1), comparison.seconds)
        if not new or not change.caught:
            return Unmet("no new test runs")
        if unsteady := [test for test in new if not (again.passed(test) and comparison.after.passed(test))]:
            return Unmet(f"{short_name(unsteady[0])} does not pass every time")
        return Met(change, calls=change.caught, level="exercised")
