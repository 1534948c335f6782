"""What a patch brings or drops unasked. That is how one of many samples fits the tests and misses the task."""

import re

from bot.core.change import FileEdit
from bot.core.task import Task
from bot.core.text import changes
from bot.edit.replay import edit_sources
from bot.languages.source import Source

_WORD = re.compile(r"[\w$]+")
_FREE = {"None", "null", "undefined", "nil"}


def invented(edit: FileEdit, task: Task, failure: str) -> tuple[str, ...]:
    """Names and values that come or go, other than the task's and the failure's exceptions. Keywords are neither."""
    old, new = edit_sources(edit)
    asked = {*_WORD.findall(task.text), *re.findall(r"\w+(?:Error|Exception)\b", failure), *_FREE}
    had, has, shift = list[str](), list[str](), 0
    for start, end, lines in changes(old.lines, new.lines):
        had += _words(old, start, end)
        has += _words(new, start + shift, start + shift + len(lines))
        shift += len(lines) - (end - start)
    # A number that gives way to one of the task's has gone for a reason.
    lost = [word for word in had if word not in has and not (word.isdigit() and asked & set(has) - set(had))]
    return tuple(word for word in dict.fromkeys([*(w for w in has if w not in had), *lost]) if word not in asked)


def _words(source: Source, start: int, end: int) -> list[str]:
    tokens = (node for _, node in source.leaves(start, end) if node.is_named) if end > start else ()
    return [word for node in tokens for word in _WORD.findall(source.text_of(node))]
