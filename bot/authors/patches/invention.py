"""What a patch brings or drops unasked. That is how one of many samples fits the tests and misses the task."""

import re

from bot.core.change import FileEdit
from bot.core.task import Task
from bot.edit.parts import hunk_rows
from bot.edit.replay import edit_sources
from bot.languages.source import Source

_WORD = re.compile(r"[\w$]+")
_FREE = {"None", "null", "undefined", "nil"}


def invented(edit: FileEdit, task: Task, failure: str) -> tuple[str, ...]:
    """Names and values that come or go, other than the task's and the failure's exceptions. Keywords are neither."""
    old, new = edit_sources(edit)
    asked = {*_WORD.findall(task.text), *re.findall(r"\w+(?:Error|Exception)\b", failure), *_FREE}
    hunks = list(hunk_rows(old.lines, new.lines))
    had = [word for before, _ in hunks for word in _words(old, before)]
    has = [word for _, after in hunks for word in _words(new, after)]
    # A number that gives way to one of the task's has gone for a reason.
    lost = [word for word in had if word not in has and not (word.isdigit() and asked & set(has) - set(had))]
    return tuple(word for word in dict.fromkeys([*(w for w in has if w not in had), *lost]) if word not in asked)


def _words(source: Source, span: range) -> list[str]:
    tokens = (node for _, node in source.leaves(span.start, span.stop) if node.is_named) if span else ()
    return [word for node in tokens for word in _WORD.findall(source.text_of(node))]
