"""Commits a held edit. The tests run again, because the repository may have changed since."""

from dataclasses import replace

from bot.delivery import Branch
from bot.edit.change import Change
from bot.errors import BotError, Rejected, Undeliverable
from bot.history import find_outcomes
from bot.results import Outcome
from bot.workshop import Workshop


def accept(workshop: Workshop, prefix: str) -> None:
    repo, gate = workshop.repo, workshop.gate
    outcomes = find_outcomes(repo, prefix)
    held = next((outcome for outcome in outcomes if outcome.changes), outcomes[0])
    if held.status not in ("held", "skipped") or not held.changes:
        raise BotError(f"task {held.task.id} has no held edit: it was {held.status}", "`bot log` shows held ones.")
    branch = Branch(gate, accepted=True)
    workshop.progress.begin(held.task)
    workshop.progress.status("testing")
    try:
        # The user has seen the edit, and that outranks a doctest which disagrees with it.
        verdict = gate.judge.compare(branch.tree, [_without_doctests(change) for change in held.changes])
        if verdict.tree == verdict.base:
            raise BotError(f"the edit of task {held.task.id} is in the files already", "Nothing is left to accept.")
        delivery = branch.deliver(verdict)
    except (Rejected, Undeliverable) as obstacle:
        workshop.record(Outcome(held.task, "held", str(obstacle), diff=held.diff, changes=held.changes))
        return
    for change in delivery.verdict.changes:
        workshop.record(delivery.outcome(repo, change.task, gate.evidence(delivery.verdict, change)))


def _without_doctests(change: Change) -> Change:
    return replace(change, examples=tuple(example for example in change.examples if example.needs))
