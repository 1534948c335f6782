"""Fixes, and the steps that they are gathered into: one for each rule in a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.core.change import Change, FileEdit, joined
from bot.core.settings import Level
from bot.core.task import GoalKind, Task, task_id
from bot.core.text import listing, one_line
from bot.edit.fixes import with_replacements
from bot.edit.replay import merge
from bot.languages.checker import Finding, Replacement
from bot.languages.registry import parse

MOST_QUOTED = 10
Rule = tuple[str, str]  # a path, and a tool with one of its rules


@dataclass(frozen=True)
class Fix:
    finding: Finding
    parts: tuple[Replacement, ...]
    model: str = ""  # empty if code made it

    @property
    def is_safe(self) -> bool:
        return self.finding.is_safe and self.parts == self.finding.fix


@dataclass(frozen=True)
class Step:
    """The edit of one file for one rule."""

    findings: tuple[Finding, ...]
    before: str
    after: str
    model: str = ""
    level: Level = "passing"

    @property
    def path(self) -> str:
        return self.findings[0].path

    @property
    def rule(self) -> Rule:
        return self.path, self.findings[0].label

    @property
    def change(self) -> Change:
        return Change(task_for(self.findings), (FileEdit(self.path, self.before, self.after),), self.model)

    def after_step(self, earlier: "Step | None") -> "Step":
        """Both as one, although they were made on different versions of the file. If they collide, the earlier."""
        if not earlier:
            return self
        both = merge(earlier.before, earlier.after, self.after)
        if both is None:
            return earlier
        return replace(self, findings=earlier.findings + self.findings, after=both)

    @classmethod
    def of(cls, fixes: Sequence[Fix], text: str) -> "Step":
        after = with_replacements(text, [part for fix in fixes for part in fix.parts])
        return cls(tuple(fix.finding for fix in fixes), text, after, max(fix.model for fix in fixes))


def task_for(findings: Sequence[Finding], outcome: str = "") -> Task:
    """For findings of one rule in one file. Those that are left get another id than those that are cleared."""
    first, count = findings[0], len(findings)
    labels = listing(list(dict.fromkeys(finding.label for finding in findings)), 2)
    lines = [f"clear {count} {labels} finding{'s' * (count > 1)}"]
    lines += [f"line {finding.line}: {one_line(finding.message, 200)}" for finding in findings[:MOST_QUOTED]]
    identity = task_id(first.path, first.label, outcome, *(finding.code for finding in findings))
    return Task(identity, first.path, first.line, None, "\n".join(lines), goal=GoalKind.CLEAR)


def by_rule(findings: Sequence[Finding]) -> dict[Rule, list[Finding]]:
    groups: dict[Rule, list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.path, finding.label), []).append(finding)
    return groups


def with_step(steps: Sequence[Step], new: Step, cause: Rule | None = None) -> list[Step]:
    """A step takes in an earlier one of its rule, or of the rule whose fix caused its findings.

    The earlier one moves back, and never the new one forward, which may build on any step before it.
    """
    rule, in_file = cause or new.rule, [step for step in steps if step.path == new.path]
    if not (own := next((step for step in reversed(in_file) if step.rule == rule), None)):
        return with_step(steps, new) if cause else [*steps, new]
    others = rebuilt(in_file, [step for step in in_file if step is not own])
    start = parse(new.path, in_file[0].before)
    if len(others) < len(in_file) - 1 or any(start.with_text(s.after).undefined_names(start) for s in others):
        return with_step(steps, new) if cause else [*steps, new]
    both = Step(
        own.findings + (new.findings if rule == new.rule else ()),
        others[-1].after if others else own.before,
        new.after,
        own.model or new.model,
        "exercised" if "exercised" in (own.level, new.level) else own.level,
    )
    return [*(step for step in steps if step.path != new.path), *others, both]


def rebuilt(steps: Sequence[Step], kept: Sequence[Step]) -> list[Step]:
    """Some of the steps, made on the files as the others leave them out. One that needs those is left out too."""
    texts, result = {step.path: step.before for step in reversed(steps)}, []
    for step in kept:
        if (after := merge(step.before, texts[step.path], step.after)) is not None:
            result.append(replace(step, before=texts[step.path], after=after))
            texts[step.path] = after
    return result


def net_edits(steps: Sequence[Step]) -> tuple[FileEdit, ...]:
    """One edit for each file."""
    return joined(FileEdit(step.path, step.before, step.after) for step in steps)
