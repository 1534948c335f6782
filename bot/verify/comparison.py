"""Compares the tests before and after a change."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.core.change import Change, FileEdit
from bot.core.errors import Impossible, Rejected
from bot.core.task import GoalKind, Task
from bot.core.text import decode, listing, one_line
from bot.edit.trees import edited_tree
from bot.languages.base import PROBE_MARKER
from bot.languages.registry import language_of, parse
from bot.languages.report import COMMAND, EXAMPLE, SIGNATURE_ERROR, Report, Result
from bot.verify.environment import withheld_variables
from bot.verify.probe import sabotaged
from bot.verify.runs import Checks, Run, TreeRunner
from bot.verify.skips import own_skips

SLOW_SUITE = 3  # seconds, above which the tests that reach the target run first


class TestsFailed(Rejected):
    """`assertion` is what the model is shown."""

    def __init__(self, reason: str, assertion: str, output: str, tests: Sequence[str] = ()) -> None:
        super().__init__(reason)
        self.assertion = assertion
        self.output = output
        self.tests = tests


@dataclass(frozen=True)
class Comparison:
    """The tests before and after some changes that made nothing worse. Tests that were red may still be."""

    base: str
    tree: str
    changes: tuple[Change, ...]
    checks: Checks
    before: Report
    after: Report
    is_whole: bool = True  # False if the run stopped at one of the target's tests
    is_presumed: bool = False  # only tests that reach the edits ran, and the others are taken to do as before
    unmarked: tuple[FileEdit, ...] = ()  # they remove the markers of expected failures that now pass
    focus: tuple[str, ...] = ()  # the tests whose calls are observed, if not all that run the change

    def change_for(self, task: Task) -> Change:
        return next(change for change in self.changes if change.task == task)

    @property
    def edits(self) -> list[FileEdit]:
        return [*(edit for change in self.changes for edit in change.edits), *self.unmarked]

    @property
    def red(self) -> list[str]:
        return self.after.red

    @property
    def fixed(self) -> list[str]:
        """Tests that pass now, and before failed, were expected to, or could not be loaded."""
        unloaded = _hides_tests(self.before)
        was_red = {*self.before.red, *self.before.having("xfailed")}
        return [t for t in self.after.having("passed") if t in was_red or (unloaded and t not in self.before.tests)]

    @property
    def seconds(self) -> float:
        """A fair time limit for another run of these tests."""
        return _time_limit(self.after.seconds if self.before.problem else self.before.seconds, self.after.seconds)


def _time_limit(*seconds: float) -> float:
    return 10 + 4 * max(seconds)


def _hides_tests(report: Report) -> bool:
    return bool(report.problem or report.having("error") or any(test.endswith(COMMAND) for test in report.red))


def _is_slow(report: Report) -> bool:
    return report.seconds > SLOW_SUITE and len(report.tests) > 1 and not _hides_tests(report)


def _suspects(before: Report) -> tuple[str, ...]:
    """The tests to probe first. Where some fail for want of the edit, that spares a slow suite a whole run."""
    return (*before.red, *before.having("xfailed")) if _is_slow(before) else ()


def _is_refused_by(change: Change, result: Result) -> bool:
    """Whether a test fails at the signature of a change's function. Such a call never gets to a probe in its body."""
    probed = {key for edit in change.edits for key in edit.probes}
    refusal = SIGNATURE_ERROR.search(result.message)
    return bool(refusal and refusal["function"].replace("<locals>.", "") in probed)


def shows_probe(result: Result) -> bool:
    return PROBE_MARKER in result.message + result.detail


class Comparer:
    def __init__(self, runs: TreeRunner) -> None:
        self.runs = runs
        self.project = runs.project
        self.repo = runs.project.repo
        self._skips: dict[object, str] = {}

    def _checks(self, changes: Sequence[Change]) -> Checks:
        suites = (suite for change in changes for edit in change.edits for suite in self.project.suites(edit.path))
        examples = (example for change in changes for example in change.examples)
        return Checks(tuple(dict.fromkeys(suites)), tuple(examples))

    def unjudged(self, tree: str, outline: Change) -> Comparison:
        """The tests before any edit."""
        checks = self._checks([outline])
        report = self.runs.baseline(checks, tree)
        return Comparison(tree, tree, (outline,), checks, report, report)

    def as_it_stands(self, tree: str, outline: Change) -> Comparison:
        """As `unjudged`, but it raises `Impossible` if no edit could be shown to pass the tests."""
        standing = self.unjudged(tree, outline)
        checks, report = standing.checks, standing.before
        if outline.task.goal is GoalKind.TESTS:
            return standing
        if not report.problem and not report.having("passed", "failed", "error", "xfailed", "xpassed"):
            remedy = "add one, set --test-cmd, or put an example such as `f(1) == 2` in the comment"
            skips = own_skips(self.runs, checks, tree, report)
            raise Impossible(f"no test ran, and no tests is not a pass; {skips or remedy}")
        if not report.having("passed") and (advice := self.advice(report, report.red)):
            raise Impossible(f"no test passes before any edit{advice}")
        path = outline.edits[0].path
        language = None if report.having("passed") else language_of(path)
        if language and (module := language.missing_dependency(report, self.project.codebase(tree, path))):
            raise Impossible(f"the tests cannot import `{module}`; install the project's dependencies")
        return standing

    def compare(self, base: str, changes: Sequence[Change], *, may_presume: bool = False) -> Comparison:
        """Raises `Rejected` if the changes do not fit `base`, or make anything worse.

        `may_presume` spares a slow suite its whole run, for a candidate that may yet be changed or dropped.
        """
        edits = [edit for change in changes for edit in change.edits]
        tree = edited_tree(self.repo, base, edits)
        self._check_files(base, tree, edits)
        checks = self._checks(changes)
        before = self.runs.baseline(checks, base)
        # Tests that could not start say nothing of how long they take.
        seconds = _time_limit(30 if _hides_tests(before) and before.seconds < 30 else before.seconds)
        if before.problem and self.runs.seconds_without_hang:
            seconds = _time_limit(self.runs.seconds_without_hang)
        if first := self.first_tests(base, edits, checks, before):
            may_presume = may_presume and not checks.examples
            quick = self.runs.run(checks, Run(tree, first, fail_fast=True), seconds)
            self._check_run(before, quick)
            if any(test in first for test in quick.having("failed")):
                return Comparison(base, tree, tuple(changes), checks, before, quick, is_whole=False)
            if may_presume and all(map(quick.passed, first)):
                presumed = replace(before, tests={**before.tests, **quick.tests})
                if not presumed.red:
                    return Comparison(base, tree, tuple(changes), checks, before, presumed, is_presumed=True)
        after = self.runs.run(checks, Run(tree), seconds)
        satisfied = [test for test in after.having("xpassed") if test in before.having("xfailed")]
        removals: tuple[FileEdit, ...] = ()
        if satisfied and (language := language_of(edits[0].path)):
            removals = tuple(language.marker_removals(satisfied, self.project.codebase(tree, edits[0].path)))
            tree = edited_tree(self.repo, tree, removals)
            after = self.runs.run(checks, Run(tree), seconds)
        self._check_run(before, after)
        try:
            _check_none_lost(before, after)
        except TestsFailed:  # a compile error or a crash says more than the tests that it took with it
            if crashed := [test for test in after.red if test.endswith(COMMAND) or test not in before.tests]:
                raise self.failure(after, crashed, "fails with the edit") from None
            raise
        return Comparison(base, tree, tuple(changes), checks, before, after, unmarked=removals)

    def does_as_well(self, comparison: Comparison, change: Change) -> bool:
        """Whether another change passes all that the compared one does. Of a slow suite, only a part is run."""
        first = self.first_tests(comparison.base, change.edits, comparison.checks, comparison.before)
        tree = edited_tree(self.repo, comparison.base, [*change.edits, *comparison.unmarked])
        only = (*first, *comparison.fixed) if first else ()
        report = self.runs.run(comparison.checks, Run(tree, only), comparison.seconds)
        return (
            not report.problem and set(report.red) <= set(comparison.red) and all(map(report.passed, comparison.fixed))
        )

    def retest(self, comparison: Comparison, tree: str) -> None:
        """Raises `Rejected` unless another tree does as well as the one that was judged."""
        report = self.runs.run(comparison.checks, Run(tree), comparison.seconds)
        self._check_run(comparison.after, report)
        _check_none_lost(comparison.after, report)

    def _check_files(self, base: str, tree: str, edits: Sequence[FileEdit]) -> None:
        """Refuses an edit that lacks a name or does not parse once it is replayed on another version of its file."""
        paths = [edit.path for edit in edits]
        old, new = self.repo.read_all(base, paths), self.repo.read_all(tree, paths)
        for edit in edits:
            before, after = (parse(edit.path, decode(files[edit.path] or b"")) for files in (old, new))
            if after.text == edit.after:
                continue
            if error := after.syntax_error(before):
                raise Rejected(f"{edit.path} does not parse there: {error}")
            if names := after.undefined_names(before):
                raise Rejected(f"`{names[0]}` is not defined there")

    def first_tests(self, base: str, edits: Sequence[FileEdit], checks: Checks, before: Report) -> tuple[str, ...]:
        """In a slow suite, tests that reach the edits' functions: failing ones if any do, or else all."""
        if not _is_slow(before):
            return ()
        return self.running(base, edits, checks, before, _suspects(before)) or self.running(base, edits, checks, before)

    def running(
        self, base: str, edits: Sequence[FileEdit], checks: Checks, before: Report, only: tuple[str, ...] = ()
    ) -> tuple[str, ...]:
        """The tests that run the edits' functions as they stand in `base`."""
        tree = self.probed(base, edits)
        report = self.runs.run(checks, Run(tree, only), _time_limit(before.seconds)) if tree else Report()
        return tuple(_reached(before, report))

    def probed(self, tree: str, edits: Sequence[FileEdit], *, armed: bool = True) -> str | None:
        """`tree` with a probe in the edits' functions, or None if it has none of them."""
        keys: dict[str, list[str]] = {}
        for edit in edits:
            keys.setdefault(edit.path, []).extend(edit.probes)
        probes = []
        for path, data in self.repo.read_all(tree, list(keys)).items():
            source = parse(path, decode(data or b""))
            if text := sabotaged(source, list(dict.fromkeys(keys[path])), armed=armed):
                probes.append(FileEdit(path, source.text, text))
        return edited_tree(self.repo, tree, probes) if probes else None

    def reaching(self, comparison: Comparison, change: Change, tests: Sequence[str]) -> list[str]:
        """Which of some tests that still fail are the change's own concern. In doubt, they are."""
        if not tests or not comparison.is_whole:
            return list(tests)
        names = [os.path.basename(edit.path) for edit in change.edits]
        own = {
            test
            for test in tests
            if test.endswith(COMMAND)
            or (test.startswith(EXAMPLE) and any(one_line(e.code, 80) in test for e in change.examples))
            or (
                comparison.after.tests[test].status == "error"
                and any(n in comparison.after.tests[test].detail for n in names)
            )
        }
        # The probe on the base serves every candidate, so it is asked first.
        runs = (
            (comparison.base, comparison.before, _suspects(comparison.before)),
            (comparison.tree, comparison.after, tuple(tests)),
        )
        for base, plain, only in runs:
            is_known = len(own) == len(tests) or any(not test.startswith(EXAMPLE) for test in own)
            tree = None if is_known else self.probed(base, change.edits)
            if tree and not plain.problem:
                probed = self.runs.run(comparison.checks, Run(tree, only), comparison.seconds)
                own |= {*_reached(plain, probed), *_swept_away(plain, probed)} & set(tests)
        own |= {test for test in tests if test not in own and _is_refused_by(change, comparison.after.tests[test])}
        if not own and not any(edit.probes for edit in change.edits) and not comparison.fixed and not change.docs_only:
            return list(tests)
        return sorted((test for test in tests if test in own), key=lambda test: test.startswith(EXAMPLE))

    def own_red_tests(self, comparison: Comparison, change: Change) -> list[str]:
        """The tests that run a change's functions and fail, or are expected to."""
        return self.reaching(comparison, change, [*comparison.red, *comparison.after.having("xfailed")])

    def failure(self, report: Report, tests: Sequence[str], verb: str) -> TestsFailed:
        message = report.tests[tests[0]].message
        reason = f"{listing(tests)} {verb}: {one_line(message, 160)}".removesuffix(": ")
        return TestsFailed(reason + self.advice(report, tests), message, report.output, tests)

    def own_skips(self, comparison: Comparison) -> str:
        """Says which tests the user runs and the bot does not, if there are any."""
        key = (comparison.checks.suites, frozenset(comparison.before.having("skipped")))
        if key not in self._skips:
            self._skips[key] = own_skips(self.runs, comparison.checks, comparison.base, comparison.before)
        return self._skips[key]

    def advice(self, report: Report, tests: Sequence[str]) -> str:
        """The setting to change, where failures look like the doing of the tests' containment."""
        text = "\n".join(report.tests[test].message + report.tests[test].detail for test in tests)
        withheld = withheld_variables(self.project.env)
        if name := next((name for name in withheld if re.search(rf"\b{re.escape(name)}\b", text)), None):
            return f"; tests do not see the variable {name} unless pass_env names it"
        advice = self.runs.containment.advice(text)
        return advice and f"; {advice}"

    def _check_run(self, before: Report, after: Report) -> None:
        if after.problem:
            raise TestsFailed(after.problem, "The code did not finish.", after.output)
        if rewritten := sorted(after.touched - before.touched):
            raise TestsFailed(f"the edit writes to {listing(rewritten)} while the tests run", "", after.output)
        known = {*before.red, *(set(after.tests) - set(before.tests) if _hides_tests(before) else ())}
        if broken := [test for test in after.red if test not in known]:
            raise self.failure(after, broken, "fails with the edit")


def _check_none_lost(before: Report, after: Report) -> None:
    # A parameter may be random, so tests are counted by their name without it.
    now = Counter(test.partition("[")[0] for test in after.having("passed", "failed"))
    then = Counter(test.partition("[")[0] for test in before.having("passed", "failed"))
    ran = before.having("passed", "failed")
    gone = [t for t in ran if not after.passed(t) and t not in after.red and not t.endswith(COMMAND)]
    gone = [t for t in gone if not t.startswith(EXAMPLE) or before.passed(t)]
    if lost := [t for t in gone if t in after.tests or now[t.partition("[")[0]] < then[t.partition("[")[0]]]:
        raise TestsFailed(f"with the edit, {listing(lost)} is skipped or gone", "", after.output)
    was_by_test = any(not test.endswith(COMMAND) for test in before.tests)
    if not after.having("passed") and not after.red:
        raise TestsFailed("no test passes with the edit", "", after.output)
    if was_by_test and all(test.endswith(COMMAND) for test in after.tests) and not after.red:
        raise TestsFailed("with the edit, the tests report no results", "", after.output)


def _swept_away(plain: Report, probed: Report) -> list[str]:
    """The failing tests that the probe kept from running, as it does when a function is called on import."""
    is_wrecked = any(shows_probe(probed.tests[test]) for test in probed.red if test not in plain.tests)
    return [test for test in plain.red if is_wrecked and test not in probed.tests]


def _reached(plain: Report, probed: Report) -> list[str]:
    """The tests whose outcome the probe changed."""

    def gist(result: Result) -> tuple[str, str]:
        return result.status, re.sub(r"0x[0-9a-f]+|\d+|/tmp\S*", "", result.message)

    return [
        test
        for test, result in probed.tests.items()
        if result.status != "passed" and test in plain.tests
        if shows_probe(result) or gist(result) != gist(plain.tests[test])
    ]
