"""What may be committed. A destination gets a change only as `Approved`, so it has nothing to check itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from bot.core.change import Change
from bot.core.errors import Rejected, Undeliverable
from bot.core.settings import LEVELS, Settings
from bot.core.task import GoalKind
from bot.core.text import listing
from bot.edit.trees import edited_tree
from bot.engine.message import CONVENTIONAL, commit_message
from bot.git.conventions import uses_conventional_commits
from bot.verify.comparison import Comparison
from bot.verify.evidence import Evidence
from bot.verify.goals.base import Met, Verifier

MOST_COMMITS = 3  # for a series, since each costs a run of the suite


class Commit(NamedTuple):
    tree: str
    message: str
    changes: int  # how many it holds


def _splits(changes: Sequence[Change]) -> list[int]:
    """Where a series is cut: after each change if they are few, else after each file if those are, else nowhere."""
    everywhere = list(range(1, len(changes)))
    between_files = [end for end in everywhere if changes[end - 1].task.path != changes[end].task.path]
    return next((ends for ends in (everywhere, between_files) if len(ends) < MOST_COMMITS), [])


@dataclass(frozen=True)
class Approved:
    comparison: Comparison
    evidence: tuple[Evidence, ...]  # for each of its changes
    policy: "CommitPolicy"

    @property
    def is_series(self) -> bool:
        """Fixes of findings build on each other, and may be split into several commits."""
        return self.comparison.changes[0].task.goal is GoalKind.CLEAR

    @cached_property
    def trees(self) -> list[str]:
        """After each change of a series."""
        trees = [self.comparison.base]
        for change in self.comparison.changes[:-1]:
            trees.append(edited_tree(self.policy.comparer.repo, trees[-1], change.edits))
        return [*trees[1:], self.comparison.tree]

    @cached_property
    def commits(self) -> list[Commit]:
        """Each has a tree that the tests have passed on. Part of a series that fails alone joins the next part."""
        changes, red = self.comparison.changes, self.comparison.red
        ends = _splits(changes) if self.is_series else []
        passing = [(end, self.trees[end - 1]) for end in ends if self._passes(self.trees[end - 1])]
        commits, start = [], 0
        for end, tree in [*passing, (len(changes), self.comparison.tree)]:
            message = commit_message(changes[start:end], self.evidence[start:end], red, self.policy.subject)
            commits.append(Commit(tree, message, end - start))
            start = end
        return commits

    def _passes(self, tree: str) -> bool:
        try:
            self.retest(tree)
        except Rejected:
            return False
        return True

    def on(self, tree: str) -> "Approved":
        """The same changes, tested on another base. Raises `Rejected` or `Undeliverable`."""
        comparison = self.policy.comparer.compare(tree, self.comparison.changes)
        goals = [
            Met(change, proof.witnesses, proof.calls, proof.level if self.is_series or change.caught else None)
            for change, proof in zip(comparison.changes, self.evidence, strict=True)
        ]
        return self.policy.approve(comparison, goals)

    def retest(self, tree: str) -> None:
        """Raises `Rejected` unless another tree does as well."""
        self.policy.comparer.retest(self.comparison, tree)


class CommitPolicy:
    def __init__(self, verifier: Verifier, settings: Settings) -> None:
        self.comparer, self._prover = verifier.comparer, verifier.prover
        self._settings = settings

    @cached_property
    def subject(self) -> str:
        """The template for commit subjects; empty for the bot's own style."""
        return self._settings.subject or (CONVENTIONAL if uses_conventional_commits(self.comparer.repo) else "")

    def approve(self, comparison: Comparison, goals: Sequence[Met]) -> Approved:
        """`goals` has one entry for each change. Raises `TestsFailed` for their own tests, else `Undeliverable`."""
        assert not comparison.is_presumed
        return Approved(comparison, self.evidence(comparison, goals), self)

    def evidence(self, comparison: Comparison, goals: Sequence[Met]) -> tuple[Evidence, ...]:
        """For each change, if they would be approved. It raises as `approve` does."""
        comparer, red, required = self.comparer, comparison.red, self._settings.require
        for met in goals:
            if not met.level and (own := comparer.reaching(comparison, met.change, red)):
                raise comparer.failure(comparison.after, own, "still fails")
        if red and not self._settings.allow_known_failures:
            known = f"other tests were red before and still are: {listing(red, 5)}"
            raise Undeliverable(f"{known}{comparer.advice(comparison.after, red)}; --allow-known-failures commits it")
        if not self._settings.allow_known_failures and (skips := comparer.own_skips(comparison)):
            raise Undeliverable(f"{skips}, or pass --allow-known-failures")
        evidence = []
        for met in goals:
            if met.level:
                evidence.append(Evidence(met.level, calls=met.calls))
                continue
            witnesses = [test for test in met.witnesses if test in comparison.fixed]
            proof = self._prover.evidence(comparison, met.change, witnesses or None)
            task = met.change.task
            is_excused = met.change.docs_only or (task.goal is GoalKind.EXACT and required != "witnessed")
            if not is_excused and LEVELS.index(proof.level) < LEVELS.index(required):
                lack = "no test runs the edit" if proof.level == "passing" else "none of them failed before it"
                may_pin = task.goal is GoalKind.KEEP and task.symbol and proof.level == "passing"
                offer = f'; `bot apply -m "write tests for {task.symbol}"` pins it first' if may_pin else ""
                raise Undeliverable(f"the tests pass, but {lack} ({proof.level}, and --require is {required}){offer}")
            evidence.append(replace(proof, calls=met.calls))
        return tuple(evidence)
