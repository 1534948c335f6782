"""How each attempt asks. Neighbours share a prompt where they can, so that the server's cache holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.authors.base import Feedback
from bot.authors.patches.excerpt import MOST_ROWS
from bot.authors.patches.spots import code_rows
from bot.authors.prompts import Lead, Style
from bot.core.task import GoalKind, Task
from bot.core.text import one_line
from bot.index.target import Target, is_stub
from bot.languages.report import SIGNATURE_ERROR
from bot.languages.source import Symbol, rows

TEMPERATURE = 0.7
SHORT, VERY_LONG = 8, 40  # lines of code. A short function takes no longer to write than an attempt's patches.
LONG_DOCSTRING = 6  # lines


@dataclass(frozen=True)
class _Turn:
    is_greedy: bool = False
    shows_failure: bool = False
    hides_body: bool = False
    lead: Lead | None = None
    is_patch: bool = False


_FIRST, _SAMPLED, _TOLD = _Turn(is_greedy=True, shows_failure=True), _Turn(), _Turn(shows_failure=True)
_RESULT, _COMMENT = _Turn(is_greedy=True, lead="result"), _Turn(lead="comment")
_ANEW = _Turn(hides_body=True)
# With tests that say what to do. Only then may the old body be hidden, which a small model tends to copy.
_STUB = (_FIRST, _RESULT, *[_SAMPLED] * 5, _TOLD)
_FIX = (_FIRST, _TOLD, replace(_ANEW, is_greedy=True), replace(_RESULT, hides_body=True), *[_ANEW] * 4)
_UNDOCUMENTED_FIX = (*_FIX[:4], *[_TOLD] * 4)
# Where the model can be led to a line. All these turns share one prompt.
_PATCH = _Turn(shows_failure=True, is_patch=True)
_PATCHED_CHANGE = (*[_PATCH] * 5, _TOLD, *[_PATCH] * 2)
_SHORT_CHANGE = (_PATCH, _TOLD, _TOLD) * 2 + (_PATCH, _TOLD)
# Without such tests, samples must agree. Their agreement means more if the prompts differ.
_CHANGE = (_FIRST, replace(_COMMENT, is_greedy=True), _TOLD, _COMMENT, _SAMPLED, _COMMENT, _TOLD, _COMMENT)


def _turns(
    task: Task, target: Target, feedback: Feedback, function: Symbol | None, *, can_patch: bool
) -> Sequence[_Turn]:
    is_documented = bool(function and target.source.docstring(function))
    if can_patch and is_long(task, target, feedback):
        return (_PATCH,)
    if not feedback.specified:
        return _CHANGE
    if function and is_stub(target.source, function):
        return _STUB
    # Where the task only says that there is a bug, writing the function anew from its docstring does better.
    if can_patch and feedback.symptoms and not (is_documented and task.owns_red_tests):
        return _PATCHED_CHANGE if len(code_rows(target)) > SHORT else _SHORT_CHANGE
    return _FIX if is_documented else _UNDOCUMENTED_FIX


def is_long(task: Task, target: Target, feedback: Feedback) -> bool:
    """Whether a function takes too long to write whole. Without tests to choose among patches, that comes later."""
    if feedback.symptoms:
        return len(code_rows(target)) > MOST_ROWS
    scope = task.scope
    return len(code_rows(target)) > VERY_LONG and not (scope.several_parts or scope.signature or scope.definition)


def style_for(
    task: Task, target: Target, feedback: Feedback, *, diff: bool, is_steered: bool, can_lead: bool, can_patch: bool
) -> Style:
    source, symbol, number = target.source, target.symbol, feedback.number
    function = symbol if symbol and symbol.kind == "function" and not diff else None
    stub = bool(function and is_stub(source, function))
    at_first = feedback.symptoms.description if feedback.symptoms else ""
    needs_parameter = bool(SIGNATURE_ERROR.search(at_first or feedback.assertion))
    turns = _turns(task, target, feedback, function, can_patch=can_patch and not needs_parameter)
    turn = turns[number % len(turns)]
    has_patches = _PATCH in turns
    if at_first and not stub and (not number or has_patches):
        feedback = replace(feedback, assertion=at_first)
    hides_body = turn.hides_body and bool(function)
    lead = turn.lead if function and can_lead and is_steered else None
    # A stub's failing test is its specification, unless the docstring has examples of its own.
    has_examples = bool(function and stub and source.header(function, docstring=True).count(f"{function.name}(") > 1)
    shows_failure = turn.shows_failure and bool(number) if has_examples else turn.shows_failure or stub
    # The second attempt is told why the first was rejected. It sees the failing test only if it has no lead.
    shows_failure = shows_failure or (number == 1 and not (lead and feedback.assertion))
    differs = not number or lead or (hides_body and not turn.lead)  # a greedy reply would repeat itself
    is_told = bool(feedback.symptoms) or not turn.is_patch
    frees_signature = needs_parameter or (number % 4 == 3 and not feedback.specified and not turn.is_patch)
    return Style(
        diff=diff,
        hide_body=hides_body,
        lead=lead,
        patch=turn.is_patch,
        task_last=has_patches,
        hide_docstring=is_steered and not frees_signature and _has_needless_docstring(task, target),
        free_signature=frees_signature,
        temperature=0.0 if turn.is_greedy and differs and number < len(turns) else TEMPERATURE,
        seed=number,
        failure=_failure(feedback, stub) if (shows_failure or not is_steered) and not hides_body and is_told else "",
    )


def _has_needless_docstring(task: Task, target: Target) -> bool:
    """A long one, where the task itself says what is to change. It is put back into the reply."""
    source, symbol, scope = target.source, target.symbol, task.scope
    docstring = source.docstring(symbol) if symbol and symbol.kind == "function" else None
    may_change = scope.docs or scope.signature or scope.definition
    is_needed = task.owns_red_tests or task.goal is not GoalKind.CHANGE or may_change
    return bool(
        symbol and docstring and len(rows(docstring)) > LONG_DOCSTRING and not is_needed and not is_stub(source, symbol)
    )


def _failure(feedback: Feedback, stub: bool) -> str:
    if feedback.assertion:  # a stub's own failure tells the model nothing
        assertion = feedback.assertion.partition("\n")[0] if stub and not feedback.number else feedback.assertion
        return f"This test fails:\n{assertion[:600]}"
    return feedback.rejection and f"The last reply was refused: {one_line(feedback.rejection, 200)}."


def describe(style: Style) -> str:
    parts = ["diff" if style.diff else "function", "sampled" if style.temperature else "greedy"]
    parts = ["a few lines"] if style.patch else parts
    parts += ["failure shown"] * bool(style.failure) + ["old body hidden"] * style.hide_body
    return ", ".join(parts + [f"{style.lead} prefilled"] * bool(style.lead))
