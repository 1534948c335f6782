"""The author for a plan: one edit for each step, and all of them one change."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from bot.authors.base import Draft, Feedback
from bot.authors.comment import changes_only_docs, target_outline
from bot.authors.steps import PlanStep
from bot.authors.writer import EditWriter
from bot.core.change import Change, FileEdit
from bot.core.errors import Impossible, Rejected, Unchanged
from bot.core.outcome import Usage
from bot.core.task import Task
from bot.core.text import one_line, spliced, words
from bot.edit.imports import import_splice
from bot.edit.replay import edit_sources
from bot.edit.trees import edited_tree
from bot.git.repo import Repo
from bot.index.files import source_in
from bot.index.locate import target_at
from bot.index.target import Target
from bot.languages.registry import parse
from bot.languages.source import Source, Symbol


class PlanAuthor:
    def __init__(
        self, task: Task, steps: Mapping[PlanStep, Task], repo: Repo, writer: Callable[[], EditWriter], planning: Usage
    ) -> None:
        self.task = task
        self._steps = steps  # each with its own part of the task
        self._repo = repo
        self._planning = planning  # what making the plan cost; it is added to the first attempt
        self._writers = {step: writer() for step in steps}
        self._model = self._writers[next(iter(steps))].model
        self._written: dict[
            PlanStep, FileEdit | None
        ] = {}  # kept when a later step fails, so that only it is asked again

    def _target(self, tree: str, step: PlanStep) -> Target:
        source = source_in(self._repo, tree, step.path)
        if step.key:
            if step.key not in source.symbols:
                raise Impossible(f"`{step.symbol}` is no longer in {step.path}")
            return Target.of(source, source.symbols[step.key], step.lines.start if step.lines else None)
        if step.lines is None:
            return Target(source, None, len(source.lines), len(source.lines))
        if len(step.lines) > 1:
            return Target(source, None, step.lines.start, step.lines.stop)
        return target_at(source, step.lines.start, on_line=True)

    def outline(self, tree: str) -> Change:
        parts = [target_outline(task, self._target(tree, step)) for step, task in self._steps.items()]
        edits = tuple(edit for part in parts for edit in part.edits)
        examples = dict.fromkeys(example for part in parts for example in part.examples)
        return Change(self.task, edits, examples=tuple(examples))

    def prepare(self) -> None:
        _ = self._model.capacity

    def write(self, tree: str, feedback: Feedback, draft: Draft) -> Change:
        draft.usage, self._planning = draft.usage + self._planning, Usage()
        examples = self.outline(tree).examples
        edits: list[FileEdit] = []
        for wave in self._waves(tree):
            self._write_wave([step for step in wave if step not in self._written], tree, edits, feedback, draft)
            made = [edit for step in wave if (edit := self._written[step])]
            edits += made
            tree = edited_tree(self._repo, tree, made) if len(self._writers) > 1 else tree
        self._written = {}
        docs_only = all(map(changes_only_docs, edits))
        return Change(self.task, tuple(edits), self._model.info.name, docs_only, examples)

    def _waves(self, tree: str) -> list[list[PlanStep]]:
        """Steps in one wave are independent: in different files, and none uses what another changes."""
        waves: list[list[PlanStep]] = []
        for step in self._writers:
            used = words(self._target(tree, step).code)
            if waves and not any(
                other.path == step.path or step.adds or other.adds or (other.symbol or "").rpartition(".")[2] in used
                for other in waves[-1]
            ):
                waves[-1].append(step)
            else:
                waves.append([step])
        return waves

    def _write_wave(
        self, steps: list[PlanStep], tree: str, earlier: list[FileEdit], feedback: Feedback, draft: Draft
    ) -> None:
        drafts = {step: Draft() for step in steps}

        def write(step: PlanStep) -> None:
            self._written[step] = self._edit(step, tree, earlier, feedback, drafts[step])

        try:
            if len(steps) > 1 and self._model.capacity.slots > 1:
                with ThreadPoolExecutor(self._model.capacity.slots) as pool:
                    list(pool.map(write, steps))
            else:
                for step in steps:
                    write(step)
        finally:
            for part in drafts.values():
                draft.style = part.style or draft.style
                draft.reply = "\n".join(filter(None, (draft.reply, part.reply)))
                draft.usage += part.usage

    def _edit(
        self, step: PlanStep, tree: str, earlier: list[FileEdit], feedback: Feedback, draft: Draft
    ) -> FileEdit | None:
        changed = [(source, symbol) for edit in earlier for source, symbol in _changed_signatures(edit)]
        notes = "".join(f"\n{s.path} now has `{one_line(s.header(new), 200).rstrip(':{ ')}`" for s, new in changed)
        task = replace(self._steps[step], text=f"{step.text}\nAlready done:{notes}" if notes else step.text)
        target = self._target(tree, step)
        homes = {d.name: source_in(self._repo, tree, d.path) for d in step.means}
        homes |= {new.key: source for source, new in changed if not new.parent and new.name in words(task.text)}
        imports = self._imports(tree, target.source, homes)
        if imports or len(self._writers) > 1:  # the tests could not judge this edit by itself
            feedback = replace(feedback, symptoms=None)
        try:
            edit = self._writers[step].edit(tree, task, _with_imports(target, [*imports.values()]), feedback, draft)
        except Rejected as error:
            if step.is_optional and isinstance(error, Unchanged):
                return None
            raise Rejected(f"{step}: {error}") if len(self._writers) > 1 else error from None
        after = edit.after or ""
        for name, statement in imports.items():
            if name not in words(after.replace(statement, "", 1)):
                after = after.replace(statement, "", 1)
        exists = self._repo.entries(tree, [step.path])
        return replace(edit, before=target.source.text if exists else None, after=after)

    def _imports(self, tree: str, user: Source, homes: dict[str, Source]) -> dict[str, str]:
        """By name, the statements for what the file lacks."""
        lacking = {name: home for name, home in homes.items() if name not in user.names() and name in home.symbols}
        files = self._repo.entries(tree) if lacking else {}
        found = {
            name: home.language and home.language.import_of(name, home, user, files) for name, home in lacking.items()
        }
        return {name: statement for name, statement in found.items() if statement}


def _with_imports(target: Target, statements: list[str]) -> Target:
    if not statements:
        return target
    old = target.source
    splice = import_splice(old, statements)
    source, shift = parse(old.path, spliced(old.lines, [splice])), len(splice.lines) * (splice.start <= target.start)
    if target.symbol:
        return Target.of(source, source.symbols[target.symbol.key], target.remark and target.remark + shift)
    return Target(source, None, target.start + shift, target.end + shift)


def _changed_signatures(edit: FileEdit) -> list[tuple[Source, Symbol]]:
    old, new = edit_sources(edit)
    return [
        (new, symbol)
        for key, symbol in new.symbols.items()
        if key not in old.symbols or old.header(old.symbols[key]) != new.header(symbol)
    ]
