"""Where verified changes go: into a commit, into the working tree, or nowhere."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from bot.edit.change import Conflict, FileEdit
from bot.errors import BotError, Rejected, Undeliverable
from bot.git.commit import Hooks, create_commit, require_identity
from bot.git.landing import BranchMoved, Position, land, plan
from bot.git.message import commit_message
from bot.git.repo import Repo
from bot.git.trees import changed_paths, edited_tree, edits_between, snapshot, tree_diff
from bot.git.uncommitted import dropped_line
from bot.results import Outcome
from bot.tasks.task import Task
from bot.text import listing, one_line
from bot.verify.evidence import Evidence, Gate
from bot.verify.judge import Verdict


@dataclass(frozen=True)
class Delivery:
    status: str
    verdict: Verdict  # of exactly what was delivered
    reason: str = ""
    commit: str | None = None

    def outcome(self, repo: Repo, task: Task, evidence: Evidence | None) -> Outcome:
        old, new = (f"{self.commit}^", self.commit) if self.commit else (self.verdict.base, self.verdict.tree)
        return Outcome(
            task,
            self.status,
            self.reason or (evidence.describe() if evidence else ""),
            evidence.level if evidence else None,
            self.commit,
            tree_diff(repo, old, new),
            changes=self.verdict.changes,
            reversal=tuple(edits_between(repo, new, old)) if self.status == "applied" else (),
        )


class Destination(Protocol):
    @property
    def tree(self) -> str:
        """What the next candidate is written for and tested on."""

    def deliver(self, verdict: Verdict) -> Delivery:
        """Raises `Undeliverable`, and then has changed nothing."""


class DryRun:
    def __init__(self, gate: Gate, tree: str) -> None:
        self.gate = gate
        self.tree = tree

    def deliver(self, verdict: Verdict) -> Delivery:
        if objection := self.gate.objection(verdict):
            raise Undeliverable(objection)
        self.tree = verdict.tree
        return Delivery("skipped", verdict, "verified, but this is a dry run")


class WorkingTree:
    """Writes edits to the files, and neither stages nor commits them."""

    def __init__(self, gate: Gate, tree: str, reason: str) -> None:
        self.gate = gate
        self.tree = tree
        self._reason = reason

    def deliver(self, verdict: Verdict) -> Delivery:
        if objection := self.gate.objection(verdict):
            raise Undeliverable(objection)
        repo = self.gate.judge.repo
        try:
            land(repo, plan(repo, verdict.edits, staged=False))
        except Conflict as conflict:
            raise Undeliverable(f"the file changed during the run: {conflict}") from conflict
        self.tree = verdict.tree
        return Delivery("applied", verdict, self._reason)


class Branch:
    """Commits an edit that verifies on HEAD by itself. One that needs uncommitted work goes to the working tree."""

    def __init__(self, gate: Gate, new_branch: str | None = None, *, accepted: bool = False) -> None:
        """An `accepted` edit is one that the user has read."""
        self._guards_lines = not accepted
        self.gate = gate
        self.repo: Repo = gate.judge.repo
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
        return Hooks(self.repo, self.gate.judge.tester.scratch)

    def deliver(self, verdict: Verdict) -> Delivery:
        if Position.of(self.repo) != self._position:
            raise BranchMoved
        if self._guards_lines and self._position.commit:
            self._keep_uncommitted_lines(verdict, self._position.commit)
        try:
            delivery = self._commit(self._on_head(verdict))
        except Rejected as obstacle:
            reason = f"written to the working tree, because it needs your uncommitted work: on HEAD alone, {obstacle}"
            delivery = WorkingTree(self.gate, self.tree, reason).deliver(verdict)
        self.tree = snapshot(self.repo)
        return delivery

    def _keep_uncommitted_lines(self, verdict: Verdict, head: str) -> None:
        committed = self.repo.read_all(head, [edit.path for edit in verdict.edits])
        for edit in verdict.edits:
            if line := dropped_line(edit, committed[edit.path]):
                raise Undeliverable(f"the edit would drop a line that you have not committed: `{one_line(line, 80)}`")

    def _on_head(self, verdict: Verdict) -> Verdict:
        """Raises `Rejected` if the changes do not verify there."""
        if not self._position.commit:
            raise Rejected("there is no commit yet")
        head = self.repo.tree(self._position.commit)
        if head != verdict.base and edited_tree(self.repo, head, verdict.edits) != verdict.tree:
            verdict = self.gate.judge.compare(head, verdict.changes)
        if objection := self.gate.objection(verdict):
            raise Rejected(objection)
        return verdict

    def _commit(self, verdict: Verdict) -> Delivery:
        repo, parent = self.repo, self._position.commit
        assert parent
        paths = changed_paths(repo, parent, verdict.tree)
        if not paths:
            raise Rejected("it changes nothing")
        plan(repo, verdict.edits, staged=True)  # a conflict shows before any hook has run
        evidence = [self.gate.evidence(verdict, change) for change in verdict.changes]
        message = commit_message(verdict.changes, evidence, verdict.red)
        tree, message = self._hooks.before_commit(verdict.tree, paths, message)
        formatting = self._formatting(verdict, tree, paths)
        commit = create_commit(repo, tree, parent, message)
        try:
            landing = plan(repo, [*verdict.edits, *formatting], staged=True)
        except Conflict:  # the user's own lines are in the formatter's way, and they stay as they are
            landing = plan(repo, verdict.edits, staged=True)
        self._switch_branch()
        ref, reason = self._position.branch or "HEAD", f"bot: {message.splitlines()[0]}"
        land(repo, replace(landing, ref=ref, parent=parent, commit=commit, reason=reason))
        self._position = replace(self._position, commit=commit)
        self._hooks.after_commit()
        return Delivery("committed", verdict, "" if self._position.branch else "HEAD is detached", commit)

    def _formatting(self, verdict: Verdict, tree: str, paths: list[str]) -> list[FileEdit]:
        """What the hooks changed. It is tested like any edit."""
        if tree == verdict.tree:
            return []
        edits = edits_between(self.repo, verdict.tree, tree)
        if others := [edit.path for edit in edits if edit.path not in paths]:
            raise Undeliverable(f"the pre-commit hook also stages {listing(others)}, which is outside the task")
        try:
            self.gate.judge.retest(verdict, tree)
        except Rejected as error:
            raise Undeliverable(f"the pre-commit hook changed the edit, and then {error}") from error
        return edits

    def _switch_branch(self) -> None:
        if self.new_branch and Position.of(self.repo) == self._position:
            ref = f"refs/heads/{self.new_branch}"
            self.repo.raw("update-ref", "-m", "bot: new branch", ref, self._position.commit or "", "")
            self.repo.raw("symbolic-ref", "-m", f"bot: moving to {self.new_branch}", "HEAD", ref)
            self._position, self.new_branch = replace(self._position, branch=ref), None
