"""`bot apply --review`: the user has the last word on each verified edit."""

import click

from bot.cli.output import Terminal, place_of, print_diff
from bot.delivery import Branch, Delivery
from bot.errors import Rejected, RunEnded, Undeliverable
from bot.git.trees import tree_diff
from bot.verify.judge import Verdict


class Review:
    def __init__(self, branch: Branch, terminal: Terminal) -> None:
        self._branch = branch
        self._terminal = terminal
        self._skipped: set[str] = set()

    @property
    def tree(self) -> str:
        return self._branch.tree

    def deliver(self, verdict: Verdict) -> Delivery:
        gate = self._branch.gate
        if objection := gate.objection(verdict):
            raise Undeliverable(objection)
        answer = "s" if verdict.tree in self._skipped else self._ask(verdict)
        if answer == "t":
            raise Rejected("you asked for another try")
        if answer == "q":
            raise RunEnded("you quit the review")
        if answer == "s":
            self._skipped.add(verdict.tree)
            raise Undeliverable("you skipped it")
        return self._branch.deliver(verdict)

    def _ask(self, verdict: Verdict) -> str:
        for change in verdict.changes:
            evidence = self._branch.gate.evidence(verdict, change)
            self._terminal.note(f"{place_of(change.task)}: {change.task.text}")
            self._terminal.note(f"  {evidence.level}: {evidence.describe()}")
        self._terminal.reviewed_diff = tree_diff(self._branch.repo, verdict.base, verdict.tree)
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
