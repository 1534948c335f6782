"""What may be committed. A destination gets a change only as `Approved`, so it has nothing to check itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.core.errors import Undeliverable
from bot.core.settings import LEVELS, Settings
from bot.core.text import listing
from bot.engine.message import CONVENTIONAL, commit_message
from bot.git.conventions import uses_conventional_commits
from bot.verify.comparison import Comparison
from bot.verify.evidence import Evidence
from bot.verify.goals.base import Met, Verifier


@dataclass(frozen=True)
class Approved:
    comparison: Comparison
    evidence: tuple[Evidence, ...]  # for each of its changes
    policy: "CommitPolicy"

    @property
    def message(self) -> str:
        return commit_message(self.comparison.changes, self.evidence, self.comparison.red, self.policy.subject)

    def on(self, tree: str) -> "Approved":
        """The same changes, tested on another base. Raises `Rejected` or `Undeliverable`."""
        comparison = self.policy.comparer.compare(tree, self.comparison.changes)
        pairs = zip(comparison.changes, self.evidence, strict=True)
        return self.policy.approve(comparison, [Met(change, proof.witnesses, proof.calls) for change, proof in pairs])

    def retest(self, tree: str) -> None:
        """Raises `Rejected` unless a reformatted tree does as well."""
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
        comparer, red, required = self.comparer, comparison.red, self._settings.require
        for change in comparison.changes:
            if own := comparer.reaching(comparison, change, red):
                raise comparer.failure(comparison.after, own, "still fails")
        if red and not self._settings.allow_known_failures:
            known = f"other tests were red before and still are: {listing(red, 5)}"
            raise Undeliverable(f"{known}{comparer.advice(comparison.after, red)}; --allow-known-failures commits it")
        if not self._settings.allow_known_failures and (skips := comparer.own_skips(comparison)):
            raise Undeliverable(f"{skips}, or pass --allow-known-failures")
        evidence = []
        for met in goals:
            witnesses = [test for test in met.witnesses if test in comparison.fixed]
            proof = self._prover.evidence(comparison, met.change, witnesses or None)
            if not met.change.docs_only and LEVELS.index(proof.level) < LEVELS.index(required):
                lack = "no test runs the edit" if proof.level == "passing" else "none of them failed before it"
                raise Undeliverable(f"the tests pass, but {lack} ({proof.level}, and --require is {required})")
            evidence.append(replace(proof, calls=met.calls))
        return Approved(comparison, tuple(evidence), self)
