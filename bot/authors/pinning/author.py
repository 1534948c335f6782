"""The author for new tests. A weak model cannot assert a guess, since it only proposes the calls."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.authors.base import Draft, Feedback
from bot.authors.comment import target_outline
from bot.authors.context import outline as outline_of
from bot.authors.pinning.calls import calls_in
from bot.authors.pinning.files import test_file_for
from bot.authors.pinning.styles import Pin, PythonStyle, ScriptStyle, TestStyle
from bot.authors.prompts import fenced
from bot.authors.styles import TEMPERATURE
from bot.core.change import Change, FileEdit
from bot.core.errors import Impossible, Rejected
from bot.core.task import Task
from bot.core.text import one_line
from bot.edit.trees import edited_tree
from bot.index.files import source_in
from bot.index.target import Target
from bot.languages.report import Result, short_name
from bot.model.client import Model
from bot.model.server import Message, Overflow, Request, StreamError
from bot.verify.comparison import Comparer, Comparison
from bot.verify.goals.tests import catches
from bot.verify.runs import Run

MOST_CALLS, MOST_TESTS = 8, 5
MOST_SHOWN = 80  # lines of the function
_STYLES: dict[str, type[TestStyle]] = dict.fromkeys(("Pytest", "Unittest", "Django"), PythonStyle)
_STYLES |= dict.fromkeys(("Vitest", "Jest", "NodeTest"), ScriptStyle)


class PinningAuthor:
    def __init__(self, task: Task, key: str, model: Model, comparer: Comparer) -> None:
        self.task = task
        self._key = key
        self._model = model
        self._comparer = comparer
        self._tried: set[str] = set()

    def outline(self, tree: str) -> Change:
        style = self._style(tree)
        return replace(target_outline(self.task, Target.of(style.home, style.symbol)), examples=())

    def prepare(self) -> None:
        _ = self._model.capacity

    def _style(self, tree: str) -> TestStyle:
        project, home = self._comparer.project, source_in(self._comparer.repo, tree, self.task.path)
        suite, symbol = project.suite(home.path), home.symbols[self._key]
        if not suite or not (kind := _STYLES.get(runner := type(suite.runner).__name__)):
            raise Impossible("tests are written only for pytest, unittest, Django, Vitest, Jest and `node --test`")
        top = home.outermost(symbol)
        is_exported = re.search(rf"(?m)^export (?!default)[^(=]*\b{top.name}\b|exports\b[^;]*\b{top.name}\b", home.text)
        if (top != symbol and top.kind == "function") or (kind is ScriptStyle and not is_exported):
            raise Impossible(f"no test can import `{symbol.qualified}`; name a function that uses it")
        files = self._comparer.repo.entries(tree)
        path, sample = test_file_for(home.path, [file for file in files if file.startswith(suite.folder)])
        file, model = (source_in(self._comparer.repo, tree, name) for name in (path, sample or path))
        return kind(home, symbol, file, model, runner, files)

    def write(self, tree: str, feedback: Feedback, draft: Draft) -> Change:
        style, standing = self._style(tree), self._comparer.unjudged(tree, self.outline(tree))
        calls = [call for call in self._proposed(style, feedback.number, draft) if call not in self._tried]
        if not (calls := calls[:MOST_CALLS]):
            raise Rejected(f"the reply holds no new call of `{style.symbol.name}` that can stand alone")
        self._tried.update(calls)
        recorded, _ = self._run(standing, style, [Pin(call) for call in calls])
        outcomes = (
            (pin.call, re.search(r"<<((?:[0-9a-f]{2})+)>>", f"{r.message} {r.detail}"))
            for pin, (_, r) in recorded.items()
        )
        read = (
            style.read(call, bytes.fromhex(found[1]).decode("utf-8", "replace")) for call, found in outcomes if found
        )
        if not (pins := list(filter(None, read))):
            raise Rejected("each call crashes, or gives something that cannot be written down")
        results, written = self._run(standing, style, pins)
        passing = {test: pin for pin, (test, result) in results.items() if result.status == "passed"}
        caught = catches(self._comparer, standing, written, list(passing)) if passing else {}
        kept: dict[Pin, str] = {}
        seen: set[str] = set()
        for test in sorted(caught, key=lambda test: -len(caught[test])):
            if len(kept) < MOST_TESTS and (new := [fault for fault in caught[test] if fault not in seen]):
                kept[passing[test]] = f"{one_line(passing[test].call, 80)} catches {new[0]}"
                seen.update(new)
        if not kept:
            raise Rejected("no call catches a planted fault that the suite misses")
        edit = self._edit(style, [pin for pin in pins if pin in kept])
        return Change(self.task, (edit,), self._model.info.name, caught=tuple(kept.values()))

    def _edit(self, style: TestStyle, pins: Sequence[Pin]) -> FileEdit:
        return FileEdit(style.file.path, style.file.text or None, style.text(pins))

    def _run(
        self, standing: Comparison, style: TestStyle, pins: Sequence[Pin]
    ) -> tuple[dict[Pin, tuple[str, Result]], str]:
        """Each pin's test with its result, and the tree that has them."""
        tree = edited_tree(self._comparer.repo, standing.base, [self._edit(style, pins)])
        report = self._comparer.runs.run(standing.checks, Run(tree), standing.seconds)
        new = [test for test in report.tests if test not in standing.before.tests]
        if len(own := [test for test in new if re.search(r"pins |_pinned_\d", test)]) != len(pins):
            reason = report.problem or next((report.tests[test].message for test in new), "the runner does not find it")
            raise Rejected(f"{style.file.path} does not run: {one_line(reason, 160)}")
        if all("_pinned_" in test for test in own):  # unittest sorts by name
            own.sort(key=lambda test: int(short_name(test).rpartition("_")[2]))
        return {pin: (test, report.tests[test]) for pin, test in zip(pins, own, strict=True)}, tree

    def _proposed(self, style: TestStyle, attempt: int, draft: Draft) -> list[str]:
        home, symbol, model = style.home, style.symbol, self._model
        assert home.language
        owner, tag = home.outermost(symbol), home.language.name
        shown = "".join(home.lines[symbol.start : symbol.end][:MOST_SHOWN])
        shown = shown if owner == symbol else f"{outline_of(home, owner)}\n{shown}"
        start = f"{'new ' * (home.language.braces and owner != symbol)}{owner.name}("
        wish = f"Write 6 calls of `{symbol.qualified}`, one on each line, with different literal arguments."
        prefill = f"```{tag}\n{start}" if model.profile.prefills else ""
        messages = (Message("user", f"{fenced(shown, tag)}\n\n{wish}"),)
        request = Request(messages, 160 * model.profile.reply_room, prefill, TEMPERATURE * bool(attempt), attempt)
        try:
            reply = model.ask(
                request, lambda text: text.endswith("\n```") or text.count(f"{symbol.name}(") > MOST_CALLS
            )
        except (Overflow, StreamError) as error:
            raise Rejected(str(error)) from error
        draft.style, draft.reply = "calls", prefill + reply.text
        draft.usage += reply.usage
        # A line that was cut short must not take the others with it, so each is also read alone.
        code = [re.sub(r"(?m)^```.*", "", text) for text in (draft.reply, reply.text)]
        examples = re.findall(r"(?m)^\s*(?:>>>|\*) (.*)", home.span(max(0, symbol.start - 20), symbol.end))
        parts = [*code, *code[0].splitlines(), *examples]
        return list(dict.fromkeys(call for part in parts for call in calls_in(part + "\n", home, symbol)))
