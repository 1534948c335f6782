"""Each task's goal, under the rules that hold for all goals."""

from bot.core.change import Change
from bot.core.errors import Impossible
from bot.core.paths import is_test_file
from bot.core.settings import Settings
from bot.core.task import GoalKind, Task
from bot.core.text import listing, one_line
from bot.edit.parts import lost_actions
from bot.edit.replay import edit_sources
from bot.verify.comparison import Comparison
from bot.verify.goals.base import Answer, Exact, Goal, Met, Unknown, Unmet, Verifier
from bot.verify.goals.behaviour import ChangeBehaviour, KeepBehaviour, PassTests
from bot.verify.goals.tests import AddTests
from bot.verify.goals.text import Annotate, Document
from bot.verify.trimming import unexplained_loss

_GOALS: dict[GoalKind, type[Goal]] = {
    GoalKind.PASS_TESTS: PassTests,
    GoalKind.CHANGE: ChangeBehaviour,
    GoalKind.KEEP: KeepBehaviour,
    GoalKind.ANNOTATE: Annotate,
    GoalKind.DOCUMENT: Document,
    GoalKind.TESTS: AddTests,
    GoalKind.EXACT: Exact,
}


def goal_for(task: Task, verifier: Verifier) -> Goal:
    return _GOALS[task.goal](verifier)


def ruling(goal: Goal, comparison: Comparison, change: Change, settings: Settings) -> Answer:
    """The goal's answer, once what the edit takes away, the kind of comment and the settings have had their say."""
    task = change.task
    loss = _loss(goal, comparison, change)
    answer = loss or goal.check(comparison, change)
    is_lenient = not settings.second_opinion or settings.require == "passing"
    if isinstance(answer, Met) and (doubt := _doubt_about_patch(change)) and not is_lenient:
        answer = Unknown(change, doubt, answer.calls)
    if not task.addressed:
        return _for_plain_todo(answer, task)
    if isinstance(answer, Unknown) and not loss and is_lenient:
        return Met(answer.change, calls=answer.calls)
    return answer


def _doubt_about_patch(change: Change) -> str:
    if invented := [f"`{word}`" for edit in change.edits for word in edit.invented]:
        return f"one of many replies passes the tests, perhaps by chance: the task says nothing of {listing(invented)}"
    if opposites := [f"`{condition}`" for edit in change.edits for condition in edit.reversed]:
        return (
            f"the edit passes the tests by reversing {listing(opposites)}, which changes the other branch's calls too"
        )
    omitted = [f"`{word}`" for edit in change.edits for word in edit.omitted]
    return f"the edit passes the tests, but leaves out {listing(omitted)}, which the task lists too" if omitted else ""


def _loss(goal: Goal, comparison: Comparison, change: Change) -> Unmet | Unknown | None:
    if change.task.goal is GoalKind.EXACT or not any(lost_actions(*edit_sources(edit)) for edit in change.edits):
        return None
    behaviour = goal.observer.behaviour(comparison, change)
    if not (line := unexplained_loss(change, behaviour)):
        return None
    reason = f"the edit drops `{one_line(line, 80)}`, and nothing shows that the task needs that"
    weakens_test = any(is_test_file(edit.path) for edit in change.edits)
    return Unmet(reason) if weakens_test else Unknown(change, reason, behaviour.summary())


def _for_plain_todo(answer: Answer, task: Task) -> Answer:
    """A plain TODO is committed only on a witness. It is held if an addressed task would be committed, else fails."""
    if isinstance(answer, Met) and answer.change.task != task:
        return Unmet(f"it fixes {listing(answer.witnesses, 1)}, but nothing ties that test to the TODO")
    if isinstance(answer, Met) and not answer.witnesses:
        reason = "a plain TODO is committed only if a test of its own failed before; `TODO(bot)` makes it an order"
        return Unknown(answer.change, reason, answer.calls, is_final=True)
    if isinstance(answer, Unknown) and answer.is_final:
        raise Impossible(answer.reason)
    return Unmet(answer.reason) if isinstance(answer, Unknown) else answer
