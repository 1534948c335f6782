"""The reply and the job summary. Words that are not the bot's own stand in code, where they mention nobody."""

import re
from collections.abc import Sequence

from bot.core.outcome import Outcome, tally
from bot.core.text import backticks, one_line, printable
from bot.frontends.output import place_of

# In bytes. GitHub takes 65,536 characters in a comment, and 1 MiB in a summary.
COMMENT_LIMIT = 60_000
SUMMARY_LIMIT = 1_000_000
SHORTEST_BLOCK = 200


def report(outcomes: Sequence[Outcome], remark: str, log_url: str, limit: int, *, working: bool = False) -> str:
    """To fit `limit`, long diffs and outputs are cut first, and then tasks are left out."""
    state = "; ".join(filter(None, (tally(outcomes), "working" if working else ""))) or "no change"
    top = [f"**bot:** {state} ([log]({log_url}))", block(remark, "text", 2000)]
    room, shown = limit, len(outcomes)
    while True:
        sections = [part for outcome in outcomes[:shown] for part in _section(outcome, room)]
        rest = f"The log has {len(outcomes) - shown} more." if shown < len(outcomes) else ""
        text = "\n\n".join(filter(None, [*top, *sections, rest])) + "\n"
        if len(text.encode()) <= limit or not shown:
            return text
        room, shown = (room * 2 // 3, shown) if room > SHORTEST_BLOCK else (room, shown * 2 // 3)


def _section(outcome: Outcome, room: int) -> list[str]:
    task = outcome.task
    facts = [outcome.commit, outcome.evidence and f"evidence: {outcome.evidence}"]
    facts.append(f"attempts: {len(outcome.attempts)}" if outcome.attempts else None)
    parts = [f"#### {outcome.status.capitalize()}: {span(place_of(task))}"]
    parts += [f"Task: {span(task.text)}" if task.text else "", ", ".join(filter(None, facts))]
    parts += [
        span(outcome.reason),
        block(outcome.answer, "text", room),
        block("\n".join(outcome.calls), "text", room),
        block(outcome.diff, "diff", room),
    ]
    tested = [attempt for attempt in outcome.attempts if attempt.test_output]
    if outcome.status == "failed" and tested:
        parts += ["<details><summary>The last edit that was tested</summary>", block(tested[-1].diff, "diff", room)]
        parts += [block(tested[-1].test_output, "text", room), "</details>"]
    return parts


def span(text: str) -> str:
    line = _short_runs(one_line(text, 500))
    ticks = backticks(line, 1)
    return f"{ticks} {line} {ticks}" if line else ""


def block(text: str, language: str, room: int) -> str:
    text = _short_runs(printable(text).rstrip("\n"))
    if len(text) > room:
        text = f"{text[:room]}\n[{len(text) - room} more characters]"
    fence = backticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}" if text else ""


def _short_runs(text: str) -> str:
    """Breaks up long runs of backticks. GitHub counts at most 80 around a span, and 255 in a fence."""
    return re.sub("`{40}(?=`)", "\\g<0> ", text)
