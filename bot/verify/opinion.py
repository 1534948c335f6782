"""A second opinion on edits that no test asked for.

A suite that was green before cannot tell whether a task was done. But a model is seldom wrong twice in the same
way, so such an edit waits for another sample that behaves as it does.
"""

import re
from dataclasses import replace

from bot.config import Settings
from bot.edit.change import Change, FileEdit
from bot.git.trees import edited_tree
from bot.syntax.languages import PYTHON, language_of
from bot.syntax.source import parse
from bot.text import Splice, decode, indentation, spliced, words
from bot.verify.judge import Judge, Verdict
from bot.verify.report import Result
from bot.verify.tester import Run

_KEEPS_BEHAVIOUR = re.compile(
    r"\b(?:refactor|simplif|clean ?up|tidy|readab|faster|speed|optimi[sz]|type ?hints?|annotat|comprehension|f-string)",
    re.IGNORECASE,
)


class Opinions:
    def __init__(self, judge: Judge, settings: Settings) -> None:
        self._judge = judge
        self._enabled = settings.second_opinion and settings.attempts > 1 and settings.require == "exercised"

    def wanted(self, verdict: Verdict) -> bool:
        """Behaviour can be compared for one Python function at a time, in the sandbox."""
        change = verdict.changes[0]
        if not self._enabled or len(verdict.edits) > 1 or change.docs_only or not change.model:
            return False
        edit = change.edits[0]
        if language_of(edit.path) is not PYTHON or len(edit.probes) != 1 or not self._judge.tester.sandbox:
            return False
        return not _KEEPS_BEHAVIOUR.search(change.task.text) or not self._is_as_before(verdict, change)

    def _is_as_before(self, verdict: Verdict, change: Change) -> bool:
        old, new = self._behaviour(verdict, None), self._behaviour(verdict, change)
        if any(call.endswith("new_parameter_matters") for call in new):
            return False
        return all(old[call].detail == new[call].detail for call in old.keys() & new.keys())

    def difference(self, verdict: Verdict, other: Change) -> str | None:
        """Why the verdict's change does not confirm another, if it does not."""
        ours, theirs = self._behaviour(verdict, verdict.changes[0]), self._behaviour(verdict, other)
        calls = [call for call in ours if call in theirs and ours[call].detail != theirs[call].detail]
        again = self._behaviour(verdict, other, repeat=1) if calls else {}
        for call in calls:
            if call in again and again[call].detail == theirs[call].detail:  # so not by the clock, or by chance
                return f"{theirs[call].message}, but in another sample it {ours[call].message.rpartition(' it ')[2]}"
        # Two edits that both leave the behaviour as it was agree, and neither has done the task.
        if theirs and self._is_as_before(verdict, other):
            return "on every call that was tried, it behaves as the old code did"
        return None

    def _behaviour(self, verdict: Verdict, change: Change | None, repeat: int = 0) -> dict[str, Result]:
        """What the function does with a change, or without one."""
        judge, own = self._judge, verdict.changes[0]
        edit = own.edits[0]
        tree = edited_tree(judge.repo, verdict.base, change.edits) if change else verdict.base
        source, old = (
            parse(edit.path, decode(judge.repo.read(tree, edit.path) or b"")),
            parse(edit.path, edit.before or ""),
        )
        symbol, original = (file.symbols.get(edit.probes[0]) for file in (source, old))
        if not symbol:
            return {}
        parameters = sorted(words(old.header(original))) if original else []
        watch = f'@__import__("bot_behaviour").watch({_hints(own.task.text)!a}, {parameters!a})\n'
        splice = Splice(symbol.line, symbol.line, [indentation(source.lines[symbol.line]) + watch])
        tree = edited_tree(judge.repo, tree, [FileEdit(edit.path, source.text, spliced(source.lines, [splice]))])
        only = judge.first_tests(verdict.base, [edit], verdict.checks, verdict.before)
        report = judge.tester.run(replace(verdict.checks, examples=()), Run(tree, only, repeat=repeat), verdict.seconds)
        return {test: result for test, result in report.tests.items() if re.search(r"(?:^|/)behaviour \w+$", test)}


def _hints(text: str) -> list[object]:
    """The values and exceptions that a task mentions."""
    numbers = [int(digits) for digits in re.findall(r"\b\d{1,6}\b", text)]
    quoted = [match[2] for match in re.finditer(r"(?<!\w)([\"'])(.{1,40}?)\1", text)]
    return [
        *numbers[:4],
        *quoted[:4],
        *re.findall(r"\b[A-Z]\w*Error\b", text),
        *([None] if "None" in words(text) else []),
    ]
