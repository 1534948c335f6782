"""The last few changes, one sentence each, so that a request can go on from them."""

import re
from dataclasses import dataclass

from bot.core.text import one_line
from bot.engine.history import past_outcomes
from bot.index.definitions import Definition, Index

REMEMBERED = 3
_GOES_ON = re.compile(
    r"(?i)^(?:(?:please|(?:can|could) you) )?(?:also|and|now|then|again|additionally)\b|\b(?:as well|there)\W*$"
    r"|^(?:\w+ ){0,2}it\b|\b(?:that|same) (?:function|method|class|one|place)\b"
    r"|^(?:さらに|それ|その|あと|ついでに)|[にで合]も"
)


@dataclass(frozen=True)
class Recollection:
    definition: Definition
    sentence: str


def recall(index: Index) -> list[Recollection]:
    """The newest first. Changes that were undone, and symbols that are gone, are left out."""
    found: list[Recollection] = []
    undone = set()
    for outcome in past_outcomes(index.repo):
        task = outcome.task
        if outcome.is_undo:
            undone.add(task.id)
        elif outcome.status in ("committed", "applied", "held") and task.symbol and task.id not in undone:
            sentence = f"{task.symbol} in {task.path} was changed: {one_line(task.text, 100).rstrip('.')}."
            found += [Recollection(d, sentence) for d in index.named(task.symbol) if d.path == task.path][:1]
        if len(found) == REMEMBERED:
            break
    return found


def goes_on(text: str) -> bool:
    """Whether a request's wording leans on the one before."""
    return bool(_GOES_ON.search(text.strip()))
