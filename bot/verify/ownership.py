"""Which failing tests belong to a task. Only those can show that it was done."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.core.change import Change
from bot.core.paths import is_test_file
from bot.core.task import Task
from bot.core.text import one_line, words
from bot.edit.replay import edit_sources
from bot.git.repo import Repo
from bot.git.trees import tree_diff
from bot.index.files import source_in
from bot.index.locate import find_comment
from bot.index.terms import COMMON, terms_of
from bot.languages.report import COMMAND, EXAMPLE, Report, Result, short_name
from bot.verify.behaviour import Call, is_value
from bot.verify.comparison import Comparison
from bot.verify.observer import Observer, failing_calls

_CALLED = re.compile(r"(\w+)\(")
_TEST_WORDS = {"test", "should", "case", "return", "work"}


def tests_of_task(
    observer: Observer, repo: Repo, comparison: Comparison, change: Change, red: Sequence[str]
) -> list[str]:
    """Those of some tests that failed on the comparison's base."""
    task = change.task
    if any(is_test_file(edit.path) for edit in change.edits):
        return []  # an edit to a test proves nothing by making it pass
    if task.tests:  # one that could not be loaded is known only by its file
        return [test for test in red if test in task.tests or test not in comparison.before.tests or COMMAND in test]
    if task.owns_red_tests or not red:
        return list(red)
    written = [one_line(example.code, 80) for example in change.examples if example.code in task.text]
    if examples := [test for test in red if test.startswith(EXAMPLE) and any(code in test for code in written)]:
        return examples
    calls = failing_calls(observer.calls_before(comparison, change, red), red)
    added = _added_with_task(repo, comparison.base, task)

    def belongs(test: str) -> bool:
        result = comparison.before.tests.get(test) or _load_failure(comparison.before)
        own = [call for call in calls if test.endswith(call.test)]
        statement = result.message.partition("\n")[0]
        came_together = any(
            part and re.search(rf"(?<!\w){re.escape(part)}(?!\w)", added) for part in (short_name(test), statement)
        )
        return came_together or _speaks_of(change, test, result.message, own)

    return [test for test in red if belongs(test)]


def _load_failure(report: Report) -> Result:
    """Why a test that is not in a report could not run."""
    return Result("error", "\n".join(report.tests[test].message for test in report.red))


def _speaks_of(change: Change, test: str, failure: str, calls: Sequence[Call]) -> bool:
    """Whether a failure shows a value, exception or name of the task's."""
    clues, edit = change.task.clues, change.edits[0]
    old, new = edit_sources(edit)
    # The function and its parameters are in every failure, so they tell none from another.
    headers = words(" ".join(old.header(old.symbols[key]) for key in edit.probes if key in old.symbols))
    names = {*clues.exceptions, *clues.names, *((new.names() - old.names()) & set(clues.words) - COMMON)} - headers
    if names & words(f"{short_name(test)} {failure}"):
        return True
    for call in calls:
        named = [text for path, text in call.state.items() if path.rpartition(".")[2] in clues.words]
        if any(is_value(text, value) for text in named or call.state.values() for value in clues.values):
            return True
    given = " ".join(text for call in calls for text in call.state.values())
    rare = [
        str(v) for v in (*clues.values, *clues.results) if v not in (None, True, False) and len(str(v).strip("-")) > 1
    ]
    if any(re.search(rf"(?<![\w.]){re.escape(text)}(?!\w)", failure) and text not in given for text in rare):
        return True
    if calls and (clues.values or clues.exceptions):
        return False
    # "strip the spaces" is tied to a test that a new call of `strip` makes pass.
    called = " ".join(Counter(_CALLED.findall(new.text)) - Counter(_CALLED.findall(old.text)))
    if set(terms_of(" ".join(clues.words[:1]))) & set(terms_of(called)):
        return True
    subject = set(terms_of(short_name(test))) - set(terms_of(" ".join(headers))) - _TEST_WORDS
    shared = subject & set(terms_of(" ".join(clues.words)))
    return len(shared) > 1 or (bool(shared) and shared == subject)


def _added_with_task(repo: Repo, tree: str, task: Task) -> str:
    """The lines that came with a task, in its commit or in the uncommitted work. None if its target came then too."""
    if not (before := repo.head()):
        return ""
    if find_comment(source_in(repo, before, task.path), task.id):
        first_line = task.text.partition("\n")[0]
        tree = repo.run("log", "-1", "--no-show-signature", "--format=%H", f"-S{first_line}", "--", task.path)
        before = tree and repo.optional("rev-parse", "--quiet", "--verify", f"{tree}^")
    if not before or task.symbol not in [s.qualified for s in source_in(repo, before, task.path).symbols.values()]:
        return ""
    return "\n".join(re.findall(r"(?m)^\+(.*)", tree_diff(repo, before, tree)))
