"""Commits a held edit. The tests run again, because the repository may have changed since."""

from dataclasses import replace

from bot.core.change import Change
from bot.core.errors import BotError, Rejected, Undeliverable
from bot.core.outcome import Outcome
from bot.engine.delivery import Branch
from bot.engine.history import find_outcomes
from bot.engine.session import Session
from bot.verify.goals.base import Met


def accept(session: Session, prefix: str) -> None:
    repo = session.repo
    outcomes = find_outcomes(repo, prefix)
    held = next((outcome for outcome in outcomes if outcome.changes), outcomes[0])
    if held.status not in ("held", "skipped") or not held.changes:
        raise BotError(f"task {held.task.id} has no held edit: it was {held.status}", "`bot log` shows held ones.")
    branch = Branch(session.runs, accepted=True)
    session.progress.begin(held.task)
    session.progress.status("testing")
    try:
        # The user has seen the edit, and that outranks a doctest which disagrees with it.
        comparison = session.verifier.comparer.compare(
            branch.tree, [_without_doctests(change) for change in held.changes]
        )
        if comparison.tree == comparison.base:
            raise BotError(f"the edit of task {held.task.id} is in the files already", "Nothing is left to accept.")
        goals = [Met(change, calls=held.calls if change.task == held.task else ()) for change in comparison.changes]
        delivery = branch.deliver(session.policy.approve(comparison, goals))
    except (Rejected, Undeliverable) as obstacle:
        session.record(
            Outcome(held.task, "held", str(obstacle), diff=held.diff, changes=held.changes, calls=held.calls)
        )
        return
    for change in delivery.comparison.changes:
        session.record(delivery.outcome(repo, change))


def _without_doctests(change: Change) -> Change:
    return replace(change, examples=tuple(example for example in change.examples if example.needs))
