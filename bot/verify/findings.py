"""Compares what the tools report before and after an edit, and puts the edit through the project's formatter."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from bot.core.change import Change, FileEdit
from bot.core.errors import Rejected
from bot.core.progress import Progress
from bot.core.text import Splice, changes, one_line, spliced, split
from bot.edit.fixes import by_line, compatible, with_replacements
from bot.edit.replay import merge
from bot.edit.trees import edited_tree
from bot.git.repo import Repo
from bot.index.files import source_in
from bot.languages.checker import Finding, Formatter
from bot.verify.inspection import Check, Inspector, ToolFailed

FIX_ROUNDS = 4  # one fix may collide with another, or bring a finding of its own


def new_findings(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """Findings are paired by their line's text and then, since an edit may have changed that, by their kind."""
    for identity in (lambda f: (f.kind, f.code), lambda f: f.kind):
        before, after = _unpaired(before, after, identity), _unpaired(after, before, identity)
    return list(after)


def _unpaired(
    ours: Sequence[Finding], theirs: Sequence[Finding], identity: Callable[[Finding], Hashable]
) -> list[Finding]:
    partners, left = Counter(map(identity, theirs)), []
    for finding in ours:
        partners[identity(finding)] -= 1
        if partners[identity(finding)] < 0:
            left.append(finding)
    return left


class Polisher:
    def __init__(self, inspector: Inspector, repo: Repo, progress: Progress) -> None:
        self.inspector = inspector
        self._repo = repo
        self._progress = progress
        self._broken: set[str] = set()

    def working(self, checks: Sequence[Check], tree: str) -> list[Check]:
        """Those that run on a tree. The user hears once of each that does not."""
        for check in (check for check in checks if check.checker.name not in self._broken):
            try:
                self._progress.status(f"running {check.checker.name}")
                self.inspector.findings([check], tree)
            except ToolFailed as failure:
                self._broken.add(check.checker.name)
                self._progress.note(f"going on without a tool, since {failure}")
        return [check for check in checks if check.checker.name not in self._broken]

    def polished(self, base: str, change: Change) -> Change:
        """Formatted, and with the tools' safe fixes for what it brings. Raises `Rejected` if a new finding stays."""
        paths = [edit.path for edit in change.edits if edit.after is not None]
        checks = self.working(self.inspector.checks(paths), base)
        change = replace(change, edits=tuple(self.formatted(base, change.edits)))
        for rounds_left in range(FIX_ROUNDS, -1, -1) if checks else ():
            tree = edited_tree(self._repo, base, change.edits)
            try:
                new = new_findings(*(self.inspector.findings(checks, version) for version in (base, tree)))
            except ToolFailed as failure:
                raise Rejected(f"with the edit, {failure}") from failure
            if not new:
                break
            if not rounds_left or not all(finding.is_safe and finding.path in paths for finding in new):
                worst = min(new, key=lambda finding: finding.is_safe)
                raise Rejected(f"{worst.label} objects to the edit: {one_line(worst.message, 200)}")
            fixed = {path: self._fixed(tree, path, new) for path in paths}
            change = replace(change, edits=tuple(self._amended(change.edits, tree, fixed)))
        return change

    def _fixed(self, tree: str, path: str, findings: Sequence[Finding]) -> str:
        fixes = compatible([finding for finding in findings if finding.path == path], lambda finding: finding.fix)
        return with_replacements(source_in(self._repo, tree, path).text, [part for f in fixes for part in f.fix])

    def formatted(self, base: str, edits: Sequence[FileEdit]) -> list[FileEdit]:
        """Only the edited lines are formatted, so that a file which was untidy before gets no other change."""
        groups: dict[tuple[Formatter, bool], list[str]] = {}
        for path in dict.fromkeys(edit.path for edit in edits if edit.after is not None):
            if formatter := self.inspector.formatter(path):
                groups.setdefault(formatter, []).append(path)
        if not groups:
            return list(edits)
        tree, texts = edited_tree(self._repo, base, edits), {}
        for (tool, is_chosen), paths in groups.items():
            for path, text in self.inspector.formatted(tool, paths, tree).items():
                old, new = (source_in(self._repo, version, path) for version in (base, tree))
                edited, splices = changes(new.lines, old.lines), list(by_line(changes(new.lines, split(text))))
                near = [splice for splice in splices if any(_touch(splice, other) for other in edited)]
                partly = new.with_text(spliced(new.lines, near))
                if near == splices or (is_chosen and partly.essence in (new.essence, new.with_text(text).essence)):
                    texts[path] = new.text if partly.syntax_error(new) or not text else partly.text
        return self._amended(edits, tree, texts)

    def _amended(self, edits: Sequence[FileEdit], tree: str, texts: dict[str, str]) -> list[FileEdit]:
        """The edits that led to `tree`, with the last one of each file going on to another text."""
        amended = list(edits)
        for index in {edit.path: index for index, edit in enumerate(edits) if edit.path in texts}.values():
            edit = edits[index]
            after = merge(source_in(self._repo, tree, edit.path).text, edit.after or "", texts[edit.path])
            amended[index] = replace(edit, after=after or edit.after)
        return amended


def _touch(one: Splice, other: Splice) -> bool:
    """Blank lines beside an edit count as part of it."""
    overlap = min(one.end, other.end) - max(one.start, other.start)
    return overlap > 0 or (overlap == 0 and (other.start == other.end or not "".join(one.lines).strip()))
