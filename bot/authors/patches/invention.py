"""What a patch brings, drops, reverses or leaves out unasked. So a reply fits the tests and misses the task."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import product

from tree_sitter import Node

from bot.authors.patches.spots import is_in_raise
from bot.core.change import FileEdit
from bot.core.task import Task
from bot.edit.parts import hunk_rows
from bot.edit.replay import edit_sources
from bot.languages.source import Source, rows

_WORD = re.compile(r"[\w$]*\w")
_FREE = {"None", "null", "undefined", "nil", "0"}
_CONDITION = re.compile(r"\W*(?:else )?(?:if|elif|while)\b")
_LIST = re.compile(r"\w+(?:(?:/|,? and |,? or |, )\w+)+")
_TOKEN = re.compile(r"[\w$]+|[=!<>]=+|[^\s()]")
# The tokens in which a condition and its opposite differ.
_OPPOSITES = [set(pair.split()) for pair in ("not", "!", "== !=", "=== !==", "< >", "< >=", "<= >", "<= >=")]


def invented(edit: FileEdit, task: Task, failure: str, *, only_values: bool = False) -> tuple[str, ...]:
    """Names and values that come or go, other than the task's, the failure's exceptions and the language's own.

    With `only_values`, just the numbers and strings that are new to the function.
    """
    old, new = edit_sources(edit)
    assert old.language
    asked = {*_WORD.findall(task.text), *re.findall(r"\w+(?:Error|Exception)\b", failure), *_FREE}
    hunks = list(hunk_rows(old.lines, new.lines))
    removed, written = _tokens(old, new, hunks)
    # An error's message is the model's to word.
    added = [node for node in written if not is_in_raise(new, rows(node).start)]
    if only_values:
        functions = filter(None, (old.holder(before.start) for before, _ in hunks))
        code, values = "".join(map(old.code, functions)), [*filter(_is_value, added)]
        words = [word for word in _words(new, values) if word not in {*asked, "1", *_WORD.findall(code)}]
        # In a condition, even a sign such as "$" may single out the test's case.
        cases = (new.text_of(value) for value in values if _CONDITION.match(new.lines[rows(value).start]))
        signs = [case for case in cases if not _WORD.search(case) and case not in code + task.text]
        return tuple(dict.fromkeys([*words, *signs]))
    had, has = _words(old, removed), _words(new, written)
    gained = [word for word in _words(new, [node for node in added if not _is_method(node)]) if word not in had]
    # A number that gives way to one of the task's has gone for a reason.
    lost = [word for word in had if word not in has and not (word.isdigit() and asked & set(has) - set(had))]
    free = asked | set(old.language.builtins.split())
    return tuple(word for word in dict.fromkeys([*gained, *lost]) if word not in free)


def omitted(edit: FileEdit, task: Task) -> tuple[str, ...]:
    """The rest of a list in the task, such as "str/bytes", of which a patch brings only some."""
    old, new = edit_sources(edit)
    hunks = list(hunk_rows(old.lines, new.lines))
    removed, written = _tokens(old, new, hunks)
    gained = set(_words(new, written)) - set(_words(old, removed))
    functions = filter(None, (new.holder(after.start) for _, after in hunks))
    code = " ".join(new.header(function) + new.after_header(function) for function in functions).lower()
    lists = (set(_WORD.findall(found)) - {"and", "or"} for found in _LIST.findall(re.sub("[`'\"]", "", task.text)))
    return tuple(sorted({item for items in lists if items & gained for item in items if item.lower() not in code}))


def reversed_conditions(edit: FileEdit, task: Task) -> tuple[str, ...]:
    """Those that a patch turns into their opposite, unless the task quotes them.

    That changes every call that comes by, while the failing test speaks for only one side.
    """
    old, new = edit_sources(edit)
    return tuple(
        had
        for before, after in hunk_rows(old.lines, new.lines)
        for had, has in product(_conditions(old, before), _conditions(new, after))
        if _are_opposites(had, has) and not _quotes(task, had) and not _quotes(task, has)
    )


def _are_opposites(one: str, other: str) -> bool:
    tokens = Counter(_TOKEN.findall(one))
    tokens.subtract(_TOKEN.findall(other))
    return {token for token, count in tokens.items() if count} in _OPPOSITES


def _quotes(task: Task, condition: str) -> bool:
    """A bare name may be in the task as a plain word."""
    return (f"`{condition}`" if condition.isidentifier() or condition.startswith("not ") else condition) in task.text


def _conditions(source: Source, span: range) -> list[str]:
    lines = (source.lines[row] for row in span)
    heads = (line[match.end() :].strip(" :{\n") for line in lines if (match := _CONDITION.match(line)))
    return [re.sub(r"^\((.*)\)$", r"\1", head) for head in heads]


def _tokens(old: Source, new: Source, hunks: list[tuple[range, range]]) -> tuple[list[Node], list[Node]]:
    """Those of the changed lines before and after, without keywords and punctuation."""

    def named(source: Source, spans: Iterable[range]) -> list[Node]:
        return [node for span in spans if span for _, node in source.leaves(span.start, span.stop) if node.is_named]

    return named(old, (before for before, _ in hunks)), named(new, (after for _, after in hunks))


def _words(source: Source, tokens: list[Node]) -> list[str]:
    return [word for node in tokens for word in _WORD.findall(source.text_of(node))]


def _is_value(token: Node) -> bool:
    return bool(re.search("string_(?:content|fragment)|integer|float|number|_literal|regex_pattern", token.type))


def _is_method(token: Node) -> bool:
    """Whether a name is called on an object. That adds a step, where a variable or a value adds a case."""
    member = token.parent
    is_member = bool(token.prev_sibling and token.prev_sibling.type == ".")
    return is_member and bool(member and member.parent and member.parent.child_by_field_name("function") == member)
