"""Fixes that are made on top of each other, and judged by the tools a round at a time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from bot.core.text import one_line, words
from bot.edit.fixes import compatible, rows_after, with_replacements
from bot.edit.trees import edited_tree
from bot.engine.clearing.steps import Fix, Rule, Step, net_edits, with_step
from bot.git.repo import Repo
from bot.index.files import source_in
from bot.languages.checker import Finding
from bot.verify.findings import new_findings
from bot.verify.goals.base import Answer, Met
from bot.verify.inspection import Check, Inspector, ToolFailed

MOST_SAFE_ROUNDS = 10
MOST_GUESSES = 4  # runs of the tools that go on finding which fix of several is at fault


class Batch:
    def __init__(
        self, repo: Repo, inspector: Inspector, checks: Sequence[Check], base: str, judge: Callable[[str, Fix], Answer]
    ) -> None:
        """`judge` says whether a fix that no tool vouches for keeps the behaviour of a tree."""
        self.base = self.tree = base
        self.steps: list[Step] = []
        self.findings = inspector.findings(checks, base)
        self.refused: dict[Fix, str] = {}  # each with the reason
        self._repo, self._inspector, self._checks, self._judge = repo, inspector, checks, judge
        self.causes: dict[object, Rule] = {}  # for a kind of finding, the rule whose fix brought it

    def add_safe_fixes(self, is_wanted: Callable[[Finding], bool]) -> None:
        """Also for findings that other fixes have brought. One fix may uncover the next, so it takes rounds."""
        for _ in range(MOST_SAFE_ROUNDS):
            refused = {(fix.finding.kind, fix.finding.code) for fix in self.refused if fix.is_safe}
            findings = [f for f in self.findings if f.is_safe and (f.kind, f.code) not in refused]
            if not (fixes := [Fix(f, f.fix) for f in findings if f.kind in self.causes or is_wanted(f)]):
                return
            self.add(fixes)

    def add(self, fixes: Sequence[Fix]) -> list[Fix]:
        """Makes those that clear their finding and bring none that a safe fix could not take away, and returns them.

        A fix that collides with an earlier one is neither made nor refused.
        """
        files: dict[str, list[Fix]] = {}
        for fix in fixes:
            files.setdefault(fix.finding.path, []).append(fix)
        texts = {path: source_in(self._repo, self.tree, path).text for path in files}
        made = [fix for path in files for fix in self._parsing(compatible(files[path], lambda f: f.parts), path)]
        answers: dict[Fix, Answer] = {}
        guesses = 0
        while made := [fix for fix in made if fix not in self.refused]:
            edits = net_edits([Step.of([f for f in made if f.finding.path == p], texts[p]) for p in _paths(made)])
            tree, known = edited_tree(self._repo, self.tree, edits), len(self.refused)
            try:
                findings = self._inspector.findings(self._checks, tree)
                objections = self._objections(made, findings)
            except ToolFailed as failure:
                findings, objections = [], [(made, f"with the edit, {failure}")]
            guesses += any(len(suspects) > 1 for suspects, _ in objections)
            for suspects, reason in objections:
                self.refused |= dict.fromkeys(suspects if guesses > MOST_GUESSES else suspects[-1:], reason)
            for fix in (fix for fix in made if not fix.is_safe and fix not in self.refused and fix not in answers):
                answers[fix] = answer = self._judge(self.tree, fix)
                if not isinstance(answer, Met):
                    self.refused[fix] = answer.reason
            if len(self.refused) == known:
                self._record(made, texts, answers)
                self.tree, self.findings = tree, findings
                break
        return made

    def _parsing(self, fixes: list[Fix], path: str) -> list[Fix]:
        """Two fixes that are each right may leave a block empty together. The second then waits for a later round."""
        source = source_in(self._repo, self.tree, path)
        while fixes and source.with_text(Step.of(fixes, source.text).after).syntax_error(source):
            if len(fixes) == 1:
                self.refused[fixes[0]] = "the fix does not parse"
            fixes = fixes[: len(fixes) // 2]
        return fixes

    def _objections(self, fixes: Sequence[Fix], findings: Sequence[Finding]) -> list[tuple[Sequence[Fix], str]]:
        """For each finding that should be gone or is new, the fixes that may be to blame."""
        aimed_at, objections = {fix.finding for fix in fixes}, list[tuple[Sequence[Fix], str]]()
        for finding in new_findings([f for f in self.findings if f not in aimed_at], findings):
            suspects = _suspects(finding, fixes)
            if stays := [fix for fix in suspects if fix.finding.kind == finding.kind]:
                if not (stays[0].is_safe and finding.is_safe and finding.fix != stays[0].parts):
                    objections.append((stays, f"{finding.label} still reports it"))
            elif finding.is_safe:
                self.causes.setdefault(finding.kind, (finding.path, suspects[-1].finding.label))
            else:
                objections.append((suspects, f"{finding.label} objects to the edit: {one_line(finding.message, 200)}"))
        return objections

    def _record(self, fixes: Sequence[Fix], texts: dict[str, str], answers: dict[Fix, Answer]) -> None:
        groups: dict[tuple[str, str, object], list[Fix]] = {}
        for fix in fixes:
            groups.setdefault((fix.finding.path, fix.finding.label, self.causes.get(fix.finding.kind)), []).append(fix)
        done: dict[str, list[Fix]] = {}
        for (path, *_), group in groups.items():
            before = with_replacements(texts[path], [part for fix in done.setdefault(path, []) for part in fix.parts])
            done[path] += group
            step = replace(Step.of(group, texts[path]), before=before, after=Step.of(done[path], texts[path]).after)
            if any(isinstance(answer := answers.get(fix), Met) and answer.level == "exercised" for fix in group):
                step = replace(step, level="exercised")
            if step.after != step.before:
                self.steps = with_step(self.steps, step, self.causes.get(group[0].finding.kind))


def _paths(fixes: Sequence[Fix]) -> list[str]:
    return list(dict.fromkeys(fix.finding.path for fix in fixes))


def _suspects(finding: Finding, fixes: Sequence[Fix]) -> Sequence[Fix]:
    """The fixes for that very finding, else those on its line, else those with a name that it quotes, else any near."""
    near = [fix for fix in fixes if fix.finding.path == finding.path]
    spans = rows_after(part for fix in near for part in fix.parts)
    quoted = words(" ".join(re.findall(r"[`'\"](.+?)[`'\"]", finding.message)))
    return (
        [fix for fix in near if any(finding.line - 1 in spans[part] for part in fix.parts)]
        or [fix for fix in near if (fix.finding.kind, fix.finding.code) == (finding.kind, finding.code)]
        or [fix for fix in fixes if quoted & words(fix.finding.message)]
        or [fix for fix in fixes if quoted & words(fix.finding.code + " ".join(part.text for part in fix.parts))]
        or near
        or fixes
    )
