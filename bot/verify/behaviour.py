"""What a Python function does on the tests' arguments and on variations of them, with one edit or another."""

import re
from dataclasses import replace

from bot.edit.change import Change
from bot.git.trees import edited_tree
from bot.syntax.source import parse
from bot.text import words
from bot.verify.judge import Judge, Verdict
from bot.verify.report import Result
from bot.verify.tester import Run


class Behaviour:
    """Of the function that a verdict's change edits. Nothing is known unless that is one Python function."""

    def __init__(self, judge: Judge, verdict: Verdict) -> None:
        self._judge = judge
        self._verdict = verdict

    def can_compare(self, one: Change, other: Change) -> bool:
        return bool(self._calls(one).keys() & self._calls(other).keys())

    def difference(self, one: Change, other: Change) -> str | None:
        """A call on which two edits part."""
        ours, theirs = self._calls(one), self._calls(other)
        calls = [call for call in ours if call in theirs and ours[call].detail != theirs[call].detail]
        again = self._calls(one, repeat=1) if calls else {}
        for call in calls:
            if call in again and again[call].detail == ours[call].detail:  # so not by the clock, or by chance
                return f"{ours[call].message}, but in another sample it {theirs[call].message.rpartition(' it ')[2]}"
        return None

    def is_as_before(self, change: Change) -> bool:
        old, new = self._calls(None), self._calls(change)
        if any(call.endswith("new_parameter_matters") for call in new):
            return False
        return all(old[call].detail == new[call].detail for call in old.keys() & new.keys())

    def _calls(self, change: Change | None, repeat: int = 0) -> dict[str, Result]:
        judge, verdict, own = self._judge, self._verdict, self._verdict.changes[0]
        if not own.is_one_python_function:
            return {}
        edit = own.edits[0]
        old = parse(edit.path, edit.before or "")
        original = old.symbols.get(edit.probes[0])
        parameters = sorted(words(old.header(original))) if original else []
        edited = edited_tree(judge.repo, verdict.base, change.edits) if change else verdict.base
        tree = judge.instrumented(edited, edit, "bot_behaviour", f"watch({_hints(own.task.text)!a}, {parameters!a})")
        if not tree:
            return {}
        only = judge.first_tests(verdict.base, [edit], verdict.checks, verdict.before)
        report = judge.tester.run(replace(verdict.checks, examples=()), Run(tree, only, repeat=repeat), verdict.seconds)
        return {test: result for test, result in report.tests.items() if re.search(r"(?:^|/)behaviour \w+$", test)}


def _hints(text: str) -> list[object]:
    """The values and exceptions that a task mentions."""
    numbers = [int(digits) for digits in re.findall(r"\b\d{1,6}\b", text)]
    quoted = [match[2] for match in re.finditer(r"(?<!\w)([\"'])(.{1,40}?)\1", text)]
    signs = re.findall(r"(?<!\S)`?([^\w\s`])`?(?!\S)", text)  # as in "lines that start with #"
    return [
        *numbers[:4],
        *[*quoted, *signs][:4],
        *re.findall(r"\b[A-Z]\w*Error\b", text),
        *([None] if words(text) & {"None", "TypeError"} else []),
    ]
