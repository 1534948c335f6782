"""The commit message. A task's words are quoted, so they cannot pass for trailers."""

import re
import textwrap
from collections.abc import Sequence
from itertools import takewhile

from bot.core.change import Change
from bot.core.paths import is_test_file
from bot.core.task import GoalKind, Task
from bot.core.text import listing, one_line, printable
from bot.verify.evidence import Evidence

TASK_TRAILER = "Bot-Task"
SUBJECT_WIDTH = 72
CONVENTIONAL = "{type}: {text} in {scope}"
BODY_WIDTH = 100  # commitlint refuses longer lines
_TYPES = {
    GoalKind.DOCUMENT: "docs",
    GoalKind.KEEP: "refactor",
    GoalKind.ANNOTATE: "refactor",
    GoalKind.CLEAR: "refactor",
    GoalKind.TESTS: "test",
    GoalKind.EXACT: "refactor",
}


def commit_message(
    changes: Sequence[Change],
    evidence: Sequence[Evidence],
    known_failures: Sequence[str],
    template: str = "",
) -> str:
    paragraphs = [one_line(_subject([change.task for change in changes], template), SUBJECT_WIDTH)]
    trailers = []
    for change, proof in zip(changes, evidence, strict=True):
        task = change.task
        quoted = "".join(f"\n{_wrapped(printable(line), '> ', '> ') or '>'}" for line in task.text.splitlines())
        place = f" in {one_line(task.path, 200)}" if task.path else ""
        paragraphs += [f"Task{place}:{quoted}", _wrapped(f"Evidence: {one_line(proof.describe(), 300)}.", "")]
        if proof.calls:
            paragraphs.append(
                ("Planted faults:" if change.caught else "Calls that changed:")
                + "".join(f"\n{_wrapped(one_line(call, 400), '- ')}" for call in proof.calls)
            )
        trailers += [(TASK_TRAILER, task.id), ("Bot-Model", change.model or "none"), ("Bot-Evidence", proof.level)]
    if known_failures:
        trailers.append(("Bot-Known-Failures", listing(known_failures, 5)))
    paragraphs.append("\n".join(f"{name}: {one_line(value, 400)}" for name, value in dict.fromkeys(trailers)))
    return "\n\n".join(paragraphs) + "\n"


def _wrapped(text: str, first: str, others: str = "  ") -> str:
    return textwrap.fill(text, BODY_WIDTH, initial_indent=first, subsequent_indent=others, break_on_hyphens=False)


def _subject(tasks: Sequence[Task], template: str) -> str:
    task = tasks[0]
    first, *rest = task.text.strip().split("\n")
    prose = " ".join([first, *takewhile(lambda line: not re.search(r"==|->|>>>", line), rest)])
    text, scope = prose.rstrip(".。") or "complete the TODO", task.symbol or task.path.rpartition("/")[2]
    if task.goal is GoalKind.CLEAR:
        text = first
    if len(tasks) > 1:
        places = listing(list(dict.fromkeys(task.symbol or task.path for task in tasks)))
        text, scope = f"{'clear findings in' if task.goal is GoalKind.CLEAR else 'complete'} {places}", ""
    if re.search(rf"(?<!\w){re.escape(scope.rpartition('.')[2] if task.symbol else scope)}(?!\w)", text):
        scope = scope if template and template != CONVENTIONAL else ""
    if not template:
        return f"{scope}: {text}" if scope else re.sub(r"^[a-z](?=[a-z]* )", lambda first: first[0].upper(), text)
    if not scope:
        template = re.sub(r"(?: in )?[([]?\{scope\}[)\]]?", "", template).lstrip(": ")
    kind = "test" if is_test_file(task.path) else _TYPES.get(task.goal, "fix" if task.asks_for_fix else "feat")
    return template.format(
        type=kind, scope=scope, text=re.sub(r"^[A-Z](?![A-Z]|\w*[A-Z])", lambda m: m[0].lower(), text)
    )
