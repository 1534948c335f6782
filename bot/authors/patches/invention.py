"""What a patch brings that nobody asked for. That is how one of many samples fits the tests and misses the task."""

import re

from bot.core.change import FileEdit
from bot.core.task import Task
from bot.core.text import changes
from bot.edit.replay import edit_sources

_WORD = re.compile(r"[\w$]+")
_NOTHING = {"None", "null", "undefined", "nil"}


def invented(edit: FileEdit, task: Task, failure: str) -> tuple[str, ...]:
    """New names and values, other than the task's and the failure's exceptions. Keywords and operators are neither."""
    old, new = edit_sources(edit)
    known = {*_WORD.findall(task.text), *re.findall(r"\w+(?:Error|Exception)\b", failure), *_NOTHING}
    found, shift = list[str](), 0
    for start, end, lines in changes(old.lines, new.lines):
        known |= set(_WORD.findall(old.span(start, end)))
        tokens = (node for _, node in new.leaves(start + shift, start + shift + len(lines)) if node.is_named)
        found += [word for node in tokens for word in _WORD.findall(new.text_of(node))]
        shift += len(lines) - (end - start)
    return tuple(word for word in dict.fromkeys(found) if word not in known)
