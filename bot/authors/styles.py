"""How each attempt asks. Neighbours share a prompt where they can, so that the server's cache holds."""

import re
from dataclasses import dataclass, replace

from bot.authors.base import Feedback
from bot.authors.prompts import Lead, Style
from bot.core.text import one_line
from bot.index.target import Target, is_stub

TEMPERATURE = 0.7


@dataclass(frozen=True)
class _Turn:
    is_greedy: bool = False
    shows_failure: bool = False
    hides_body: bool = False
    lead: Lead | None = None


_FIRST, _SAMPLED, _TOLD = _Turn(is_greedy=True, shows_failure=True), _Turn(), _Turn(shows_failure=True)
_RESULT, _COMMENT = _Turn(is_greedy=True, lead="result"), _Turn(lead="comment")
_ANEW = _Turn(hides_body=True)
# With tests that say what to do. Only then may the old body be hidden, which a small model tends to copy.
_STUB = (_FIRST, _RESULT, *[_SAMPLED] * 5, _TOLD)
_FIX = (_FIRST, _TOLD, replace(_ANEW, is_greedy=True), replace(_RESULT, hides_body=True), *[_ANEW] * 4)
_UNDOCUMENTED_FIX = (*_FIX[:4], *[_TOLD] * 4)
# Without such tests, samples must agree. Their agreement means more if the prompts differ.
_CHANGE = (_FIRST, replace(_COMMENT, is_greedy=True), _TOLD, _COMMENT, _SAMPLED, _COMMENT, _TOLD, _COMMENT)


def style_for(target: Target, feedback: Feedback, *, diff: bool, is_steered: bool, can_lead: bool) -> Style:
    source, symbol, number = target.source, target.symbol, feedback.number
    function = symbol if symbol and symbol.kind == "function" and not diff else None
    stub = bool(function and is_stub(source, function))
    fix = _FIX if function and source.docstring(function) else _UNDOCUMENTED_FIX
    turns = _CHANGE if not feedback.specified else _STUB if stub else fix
    turn = turns[number % len(turns)]
    hides_body = turn.hides_body and bool(function)
    lead = turn.lead if function and can_lead and is_steered else None
    # A stub's failing test is its specification, unless the docstring has examples of its own.
    has_examples = bool(function and stub and source.header(function, docstring=True).count(f"{function.name}(") > 1)
    shows_failure = turn.shows_failure and bool(number) if has_examples else turn.shows_failure or stub
    # The second attempt is told why the first was rejected. It sees the failing test only if it has no lead.
    shows_failure = shows_failure or (number == 1 and not (lead and feedback.assertion))
    differs = not number or lead or (hides_body and not turn.lead)  # a greedy reply would repeat itself
    return Style(
        diff=diff,
        hide_body=hides_body,
        lead=lead,
        free_signature=bool(re.search(r"TypeError.*argument", feedback.assertion))
        or (number % 4 == 3 and not feedback.specified),
        temperature=0.0 if turn.is_greedy and differs and number < len(turns) else TEMPERATURE,
        seed=number,
        failure=_failure(feedback, stub) if (shows_failure or not is_steered) and not hides_body else "",
    )


def _failure(feedback: Feedback, stub: bool) -> str:
    if feedback.assertion:  # a stub's own failure tells the model nothing
        assertion = feedback.assertion.partition("\n")[0] if stub and not feedback.number else feedback.assertion
        return f"This test fails:\n{assertion[:600]}"
    return feedback.rejection and f"The last reply was refused: {one_line(feedback.rejection, 200)}."


def describe(style: Style) -> str:
    parts = ["diff" if style.diff else "function", "sampled" if style.temperature else "greedy"]
    parts += ["failure shown"] * bool(style.failure) + ["old body hidden"] * style.hide_body
    return ", ".join(parts + [f"{style.lead} prefilled"] * bool(style.lead))
