"""`bot apply --review`: the user has the last word on each verified edit."""

from collections.abc import Sequence

import click

from bot.core.errors import Rejected, RunEnded, Undeliverable
from bot.engine.delivery import Branch, Delivery
from bot.engine.policy import Approved
from bot.frontends.output import Terminal, place_of, print_diff
from bot.git.trees import tree_diff
from bot.verify.comparison import Comparison
from bot.verify.evidence import Evidence


class Review:
    def __init__(self, branch: Branch, terminal: Terminal) -> None:
        self._branch = branch
        self._terminal = terminal
        self._skipped: set[str] = set()

    @property
    def tree(self) -> str:
        return self._branch.tree

    def deliver(self, approved: Approved) -> Delivery:
        comparison = approved.comparison
        answer = "s" if comparison.tree in self._skipped else self._ask(comparison, approved.evidence)
        if answer == "t":
            raise Rejected("you asked for another try")
        if answer == "q":
            raise RunEnded("you quit the review")
        if answer == "s":
            self._skipped.add(comparison.tree)
            raise Undeliverable("you skipped it")
        return self._branch.deliver(approved)

    def _ask(self, comparison: Comparison, proofs: Sequence[Evidence]) -> str:
        for change, evidence in zip(comparison.changes, proofs, strict=True):
            self._terminal.note(f"{place_of(change.task)}: {change.task.text}")
            self._terminal.note("\n  ".join([f"  {evidence.level}: {evidence.describe()}", *evidence.calls]))
        self._terminal.reviewed_diff = tree_diff(self._branch.repo, comparison.base, comparison.tree)
        print_diff(self._terminal.reviewed_diff, err=True)
        answers = click.Choice(["c", "s", "t", "q", "commit", "skip", "try", "quit"], case_sensitive=False)
        try:
            answer = click.prompt("[c]ommit, [s]kip, [t]ry again or [q]uit", type=answers, show_choices=False, err=True)
        except click.Abort as ended:
            if isinstance(ended.__context__, KeyboardInterrupt):
                raise
            self._terminal.note("")
            raise RunEnded("--review got no answer, because the input ended") from ended
        return str(answer)[0]
