"""Mends a slip against what a task spells out."""

import re

from bot.core.task import Task
from bot.core.text import changes, split

_RAISED = re.compile(r"\b(?:raise|throw new) ([A-Z]\w*)")


def with_ordered_exception(old: str, new: str, task: Task) -> str:
    """A small model often raises the exception that it sees nearby, in place of the one that the task names."""
    added = [line for splice in changes(split(old), split(new)) for line in splice.lines if line.strip() not in old]
    raising = [(line, match) for line in added if (match := _RAISED.search(line))]
    ordered = set(task.clues.raises) - {"Error", "Exception"}
    if len(ordered) != 1 or len(raising) != 1 or raising[0][1][1] in task.clues.words:
        return new
    line, match = raising[0]
    return new.replace(line, line[: match.start(1)] + ordered.pop() + line[match.end(1) :])
