"""Where verified changes go: into a commit, into the working tree, or nowhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from bot.core.change import Change, FileEdit, joined
from bot.core.errors import BotError, Rejected, Undeliverable
from bot.core.outcome import Outcome, Status
from bot.core.text import listing, one_line
from bot.edit.replay import Conflict
from bot.edit.trees import edited_tree, edits_between
from bot.edit.uncommitted import dropped_line
from bot.engine.hooks import Hooks
from bot.engine.landing import BranchMoved, Position, land, plan
from bot.engine.policy import Approved
from bot.git.commit import create_commits, require_identity
from bot.git.repo import Repo
from bot.git.trees import changed_paths, snapshot, tree_diff
from bot.verify.comparison import Comparison
from bot.verify.evidence import Evidence
from bot.verify.runs import TreeRunner


@dataclass(frozen=True)
class Delivery:
    status: Status
    comparison: Comparison  # of exactly what was delivered
    reason: str = ""
    commits: Sequence[str] = ()  # for each change
    evidence: Sequence[Evidence] = ()  # for each change, if it is known
    trees: Sequence[str] = ()  # after each change, where they make a series

    def outcome(self, repo: Repo, change: Change) -> Outcome:
        comparison, index = self.comparison, self.comparison.changes.index(change)
        commit = self.commits[index] if self.commits else None
        old, new = (f"{commit}^", commit) if commit else (comparison.base, comparison.tree)
        if self.trees and (not commit or self.commits.count(commit) > 1):
            old, new = [comparison.base, *self.trees][index : index + 2]
        proof = self.evidence[index] if self.evidence else None
        return Outcome(
            change.task,
            self.status,
            self.reason or (proof.describe() if proof else ""),
            proof.level if proof else None,
            commit,
            tree_diff(repo, old, new),
            changes=comparison.changes if not self.trees else () if commit else (change,),
            reversal=tuple(edits_between(repo, new, old)) if self.status == "applied" else (),
            calls=proof.calls if proof else (),
        )

    @classmethod
    def of(cls, status: Status, approved: Approved, reason: str = "", commits: Sequence[str] = ()) -> "Delivery":
        trees = approved.trees if approved.is_series else []
        homes = [made for index, made in enumerate(commits) for _ in range(approved.commits[index].changes)]
        return cls(status, approved.comparison, reason, homes, approved.evidence, trees)


class Destination(Protocol):
    @property
    def tree(self) -> str:
        """What the next candidate is written for and tested on."""

    def deliver(self, approved: Approved) -> Delivery:
        """Raises `Undeliverable`, and then has changed nothing."""


def keep_uncommitted_lines(repo: Repo, edits: Sequence[FileEdit]) -> None:
    """Raises `Undeliverable` if an edit drops or reverts a line that the user has not committed."""
    if not (head := repo.head()):
        return
    committed = repo.read_all(head, [edit.path for edit in edits])
    for edit in joined(edits):  # the lines between two edits are not the user's
        if line := dropped_line(edit, committed[edit.path]):
            raise Undeliverable(f"the edit would drop a line that you have not committed: `{one_line(line, 80)}`")


class DryRun:
    def __init__(self, tree: str) -> None:
        self.tree = tree

    def deliver(self, approved: Approved) -> Delivery:
        self.tree = approved.comparison.tree
        return Delivery.of("skipped", approved, "verified, but this is a dry run")


class WorkingTree:
    """Writes edits to the files, and neither stages nor commits them."""

    def __init__(self, repo: Repo, tree: str, reason: str = "") -> None:
        self.repo = repo
        self.tree = tree
        self._reason = reason

    def deliver(self, approved: Approved) -> Delivery:
        try:
            land(self.repo, plan(self.repo, approved.comparison.edits, staged=False))
        except Conflict as conflict:
            raise Undeliverable(f"the file changed during the run: {conflict}") from conflict
        self.tree = approved.comparison.tree
        return Delivery.of("applied", approved, self._reason)


class Branch:
    """Commits an edit that verifies on HEAD by itself. One that needs uncommitted work goes to the working tree."""

    def __init__(self, runs: TreeRunner, new_branch: str | None = None, *, accepted: bool = False) -> None:
        """An `accepted` edit is one that the user has read."""
        self._guards_lines = not accepted
        self._runs = runs
        self.repo = runs.project.repo
        self.repo.require_idle()
        require_identity(self.repo)
        self._position = Position.of(self.repo)
        self.new_branch = None if f"refs/heads/{new_branch}" == self._position.branch else new_branch
        if self.new_branch:
            self._check_new_branch(self.new_branch)
        self.tree = snapshot(self.repo)

    def _check_new_branch(self, name: str) -> None:
        if name.startswith("-") or not self.repo.optional("check-ref-format", "--normalize", f"refs/heads/{name}"):
            raise BotError(f"`{name}` cannot be the name of a branch", "Choose another.")
        if self.repo.optional("rev-parse", "--quiet", "--verify", f"refs/heads/{name}"):
            raise BotError(f"the branch `{name}` exists already", f"Run `git switch {name}` first, or name a new one.")

    @cached_property
    def _hooks(self) -> Hooks:
        return Hooks(self._runs.containment)

    def deliver(self, approved: Approved) -> Delivery:
        if Position.of(self.repo) != self._position:
            raise BranchMoved
        if self._guards_lines:
            keep_uncommitted_lines(self.repo, approved.comparison.edits)
        try:
            delivery = self._commit(self._on_head(approved))
        except Rejected as obstacle:
            reason = f"written to the working tree, because it needs your uncommitted work: on HEAD alone, {obstacle}"
            delivery = WorkingTree(self.repo, self.tree, reason).deliver(approved)
        self.tree = snapshot(self.repo)
        return delivery

    def _on_head(self, approved: Approved) -> Approved:
        """Raises `Rejected` if the changes do not verify there."""
        if not self._position.commit:
            raise Rejected("there is no commit yet")
        head, comparison = self.repo.tree(self._position.commit), approved.comparison
        if head == comparison.base or edited_tree(self.repo, head, comparison.edits) == comparison.tree:
            return approved
        try:
            return approved.on(head)
        except Undeliverable as objection:
            raise Rejected(str(objection)) from objection

    def _commit(self, approved: Approved) -> Delivery:
        repo, parent, comparison = self.repo, self._position.commit, approved.comparison
        assert parent
        paths = changed_paths(repo, parent, comparison.tree)
        if not paths:
            raise Rejected("it changes nothing")
        plan(repo, comparison.edits, staged=True)  # a conflict shows before any hook has run
        branch = f"refs/heads/{self.new_branch}" if self.new_branch else self._position.branch
        trees, messages, _ = zip(*approved.commits, strict=True)
        tree, worded = self._hooks.before_commit(comparison.tree, paths, messages, branch)
        formatting = self._formatting(approved, tree, paths)
        commits = create_commits(repo, parent, zip([*trees[:-1], tree], worded, strict=True))
        commit, message = commits[-1], worded[-1]
        try:
            landing = plan(repo, [*comparison.edits, *formatting], staged=True)
        except Conflict:  # the user's own lines are in the formatter's way, and they stay as they are
            landing = plan(repo, comparison.edits, staged=True)
        self._switch_branch()
        ref, reason = self._position.branch or "HEAD", f"bot: {message.splitlines()[0]}"
        land(repo, replace(landing, ref=ref, parent=parent, commit=commit, reason=reason))
        self._position = replace(self._position, commit=commit)
        self._hooks.after_commit()
        return Delivery.of("committed", approved, "" if self._position.branch else "HEAD is detached", commits)

    def _formatting(self, approved: Approved, tree: str, paths: list[str]) -> list[FileEdit]:
        """What the hooks changed. It is tested like any edit."""
        if tree == approved.comparison.tree:
            return []
        edits = edits_between(self.repo, approved.comparison.tree, tree)
        if others := [edit.path for edit in edits if edit.path not in paths]:
            raise Undeliverable(f"the pre-commit hook also stages {listing(others)}, which is outside the task")
        try:
            approved.retest(tree)
        except Rejected as error:
            raise Undeliverable(f"the pre-commit hook changed the edit, and then {error}") from error
        return edits

    def _switch_branch(self) -> None:
        if self.new_branch and Position.of(self.repo) == self._position:
            ref = f"refs/heads/{self.new_branch}"
            self.repo.raw("update-ref", "-m", "bot: new branch", ref, self._position.commit or "", "")
            self.repo.raw("symbolic-ref", "-m", f"bot: moving to {self.new_branch}", "HEAD", ref)
            self._position, self.new_branch = replace(self._position, branch=ref), None
