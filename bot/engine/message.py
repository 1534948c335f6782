"""The commit message. A task's words are quoted, so they cannot pass for trailers."""

import re
from collections.abc import Sequence
from itertools import takewhile

from bot.core.change import Change
from bot.core.task import Task
from bot.core.text import listing, one_line, printable
from bot.verify.evidence import Evidence

TASK_TRAILER = "Bot-Task"
SUBJECT_WIDTH = 72


def commit_message(changes: Sequence[Change], evidence: Sequence[Evidence], known_failures: Sequence[str]) -> str:
    tasks = [change.task for change in changes]
    subject = _subject(tasks[0]) if len(tasks) == 1 else f"Complete {listing([t.symbol or t.path for t in tasks])}"
    paragraphs = [one_line(subject, SUBJECT_WIDTH)]
    trailers = []
    for change, proof in zip(changes, evidence, strict=True):
        task = change.task
        quoted = "".join(f"\n> {printable(line)}".rstrip() for line in task.text.splitlines())
        place = f" in {one_line(task.path, 200)}" if task.path else ""
        paragraphs += [f"Task{place}:{quoted}", f"Evidence: {one_line(proof.describe(), 300)}."]
        if proof.calls:
            paragraphs.append("Calls that changed:" + "".join(f"\n- {one_line(call, 400)}" for call in proof.calls))
        trailers += [(TASK_TRAILER, task.id), ("Bot-Model", change.model or "none"), ("Bot-Evidence", proof.level)]
    if known_failures:
        trailers.append(("Bot-Known-Failures", listing(known_failures, 5)))
    paragraphs.append("\n".join(f"{name}: {one_line(value, 400)}" for name, value in dict.fromkeys(trailers)))
    return "\n\n".join(paragraphs) + "\n"


def _subject(task: Task) -> str:
    first, *rest = task.text.strip().split("\n")
    prose = " ".join([first, *takewhile(lambda line: not re.search(r"==|->|>>>", line), rest)])
    text = prose.rstrip(".。") or "complete the TODO"
    scope = task.symbol or task.path.rpartition("/")[2]
    return f"{scope}: {text}" if scope else text[0].upper() + text[1:]
