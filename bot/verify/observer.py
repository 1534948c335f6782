"""Runs the tests with a driver in the edited functions, to see what their calls do."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bot.core.change import Change, FileEdit
from bot.core.paths import is_test_file
from bot.core.settings import Settings
from bot.core.text import words
from bot.edit.replay import Conflict
from bot.edit.trees import edited_tree
from bot.index.files import source_in
from bot.languages.registry import parse
from bot.verify.behaviour import Behaviour, Call, Pair, paired
from bot.verify.comparison import Comparer, Comparison
from bot.verify.runs import Run

MAX_TESTS, MAX_FUNCTIONS = 30, 4
_TEXT = re.compile(r"""'(?:\\.|[^'\\]){4,}'|"(?:\\.|[^"\\]){4,}\"""")


class Observer:
    def __init__(self, comparer: Comparer, settings: Settings) -> None:
        self._comparer = comparer
        self._tests_see_secrets = bool(settings.pass_env or settings.test_reads)

    def behaviour(self, comparison: Comparison, change: Change) -> Behaviour:
        """Of a change by itself, on the comparison's base. It has no pairs where nothing can be observed."""
        comparer, pairs = self._comparer, dict[str, Pair]()
        base, checks = comparison.base, comparison.checks
        only = (comparison.focus or comparer.first_tests(base, change.edits, checks, comparison.before))[:MAX_TESTS]
        with suppress(Conflict):  # an earlier sample may no longer fit
            edited = edited_tree(comparer.repo, comparison.base, change.edits)
            for edit, key in _functions(change):
                if new := self._calls(comparison, change, edit, key, Run(edited, only)):
                    old = again = self._calls(comparison, change, edit, key, Run(comparison.base, only))
                    if any(call.returned for call in old):  # a result may come from the clock, or by chance
                        again = self._calls(comparison, change, edit, key, Run(comparison.base, only, repeat=1))
                    pairs |= paired(old, again, new, is_new=key not in parse(edit.path, edit.before or "").symbols)
        return Behaviour(pairs, change.task.clues)

    def calls_before(self, comparison: Comparison, change: Change, tests: Sequence[str] = ()) -> list[Call]:
        """The calls that some tests, or all, make of the old code."""
        run = Run(comparison.base, tuple(tests))
        calls = (call for part in _functions(change) for call in self._calls(comparison, change, *part, run))
        return [call for call in calls if not call.is_varied]

    def _calls(self, comparison: Comparison, change: Change, edit: FileEdit, key: str, run: Run) -> list[Call]:
        repo, clues = self._comparer.repo, change.task.clues
        source, old = source_in(repo, run.tree, edit.path), parse(edit.path, edit.before or "")
        if not source.language or not (symbol := source.symbols.get(key)):
            return []
        header = old.header(old.symbols[key]) if key in old.symbols else source.header(symbol)
        values = [*clues.values, *[None] * ("TypeError" in clues.exceptions)]
        wishes = {"name": symbol.name, "values": values, "words": clues.words, "old_names": sorted(words(header))}
        if not (text := source.language.observed(source, symbol, wishes)):
            return []
        run = replace(run, tree=edited_tree(repo, run.tree, [FileEdit(edit.path, source.text, text)]))
        checks = replace(comparison.checks, examples=())
        report = self._comparer.runs.run(checks, replace(run, driven=source.language), comparison.seconds + 5)
        return [self._call(note) for note in report.notes]

    def _call(self, note: Mapping[str, Any]) -> Call:
        """Reads a driver's note. Where the tests can see secrets, each string is replaced by a hash."""

        def masked(value: Any) -> Any:
            if isinstance(value, str):
                return _TEXT.sub(lambda text: f"<text {hash(text[0]) % 10**6}>", value)
            return [masked(item) for item in value]

        shown = ("arguments", "setting", "returned", "message", "effects") if self._tests_see_secrets else ()
        return Call(**{name: masked(value) if name in shown else value for name, value in note.items()})


def _functions(change: Change) -> list[tuple[FileEdit, str]]:
    """The edited functions to observe. Those in test files are left out."""
    return [(edit, key) for edit in change.edits if not is_test_file(edit.path) for key in edit.probes][:MAX_FUNCTIONS]


def failing_calls(calls: Sequence[Call], red: Collection[str]) -> list[Call]:
    """The last call of each failing test; its earlier ones worked. All calls, if the driver knows no tests."""
    last = {call.test: call for call in calls if any(test.endswith(call.test) for test in red)}
    return list(calls) if "" in last else list(last.values())
