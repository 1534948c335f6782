"""Removes the marker of an expected failure that an edit has put right."""

import re
from collections.abc import Collection, Sequence

from bot.core.change import FileEdit
from bot.core.errors import Rejected
from bot.core.text import Splice, spliced
from bot.languages.base import Codebase
from bot.languages.python.imports import module_file
from bot.languages.source import Source, rows

_MARKER = re.compile(r"@[\w.]*\b(?:xfail|expectedFailure)\b")


def marker_removals(tests: Sequence[str], codebase: Codebase) -> list[FileEdit]:
    by_file: dict[str, dict[str, str]] = {}
    for test in tests:
        path, key = _place(test, codebase.files)
        by_file.setdefault(path, {})[key] = test
    edits = []
    for path, keys in by_file.items():
        source = codebase.read(path)
        text = spliced(source.lines, [_removal(source, key, test) for key, test in keys.items()])
        edits.append(FileEdit(path, source.text, _without_idle_import(text)))
    return edits


def _place(test: str, files: Collection[str]) -> tuple[str, str]:
    """The file and symbol of `tests/test_a.py::Case::test_b[1]` or of `tests.test_a.Case.test_b`."""
    if "::" in test:
        path, *names = test.partition("[")[0].split("::")
        return path, ".".join(names)
    module, *names = test.rpartition("/")[2].rsplit(".", 2)
    return module_file("", module, files) or module, ".".join(names)


def _removal(source: Source, key: str, test: str) -> Splice:
    symbol = source.symbols.get(key)
    definition = symbol.body.parent if symbol and symbol.body else None
    for node in definition.parent.children if definition and definition.parent else ():
        if _MARKER.match(source.text_of(node)):
            return Splice(rows(node).start, rows(node).stop, [])
    raise Rejected(f"{test} now passes, but its strict xfail is no decorator of its own; remove that marker")


def _without_idle_import(text: str) -> str:
    """Removes `import pytest` if the marker was its only use, since a linter would object to it."""
    if len(re.findall(r"\bpytest\b", text)) > 1:
        return text
    return re.sub(r"(?m)(?:\A|(?<=\n\n))import pytest\n\n|^import pytest\n", "", text)
