"""The Action's destination: each verified change is committed and pushed at once, never with force."""

import re

from bot.delivery import Delivery
from bot.errors import Impossible, RunEnded, Undeliverable
from bot.git.commit import create_commit
from bot.git.message import commit_message
from bot.git.repo import GitError
from bot.github.remote import Remote
from bot.tasks.stored import stored_tasks
from bot.verify.evidence import Gate
from bot.verify.judge import Verdict

MOST_RACES = 10


class RemoteBranch:
    def __init__(self, gate: Gate, remote: Remote, branch: str, start: str, *, is_new: bool) -> None:
        self._gate = gate
        self._repo = gate.judge.repo
        self._remote = remote
        self._branch = branch
        self._is_new = is_new
        self._head = start
        self.tree = self._repo.tree(start)

    def deliver(self, verdict: Verdict) -> Delivery:
        """Raises `Rejected` if the branch has moved and the change fails there. The next attempt starts from there."""
        for _ in range(MOST_RACES):
            if objection := self._gate.objection(verdict):
                raise Undeliverable(objection)
            commit = self._commit(verdict)
            if self._push(commit):
                self._head, self.tree, self._is_new = commit, verdict.tree, False
                return Delivery("committed", verdict, commit=commit)
            verdict = self._verify_again(verdict)
        raise Undeliverable(f"the branch moved {MOST_RACES} times while the edit was being tested")

    def _commit(self, verdict: Verdict) -> str:
        evidence = [self._gate.evidence(verdict, change) for change in verdict.changes]
        message = commit_message(verdict.changes, evidence, verdict.red)
        # GitHub notifies whoever a commit message mentions. A word joiner, which has no width, prevents that.
        return create_commit(self._repo, verdict.tree, self._head, re.sub(r"@(?=\w)", "@\u2060", message))

    def _push(self, commit: str) -> bool:
        """False if someone else moved the branch first."""
        try:
            if self._follow_branch():  # a push would succeed on a branch that was rewound or deleted, and undo that
                return False
            try:
                self._remote.push(commit, self._branch)
            except GitError:
                if not self._follow_branch():
                    raise
                return self._head == commit  # the push may have arrived although its answer did not
        except GitError as error:
            raise RunEnded(str(error)) from error
        return True

    def _follow_branch(self) -> bool:
        """Whether it has moved."""
        head = self._remote.head(self._branch)
        if not head and not self._is_new:
            raise RunEnded("the branch was deleted during the run")
        if not head or head == self._head:
            return False
        self._head, self.tree = head, self._repo.tree(head)
        return True

    def _verify_again(self, verdict: Verdict) -> Verdict:
        commented = {edit.task_id: edit.path for edit in verdict.edits if edit.task_id}
        paths = list(commented.values())
        before, now = (
            {task.id for task in stored_tasks(self._repo, tree, paths)} & set(commented)
            for tree in (verdict.base, self.tree)
        )
        if before - now:
            raise Impossible("its comment was removed or reworded during the run")
        judge = self._gate.judge
        verdict = judge.compare(self.tree, verdict.changes)
        if verdict.tree == verdict.base:
            raise Impossible("the same edit reached the branch during the run")
        for change in verdict.changes:
            if own := judge.reaching(verdict, change, verdict.red):
                raise judge.failure(verdict.after, own, "fails on the branch's new head")
        return verdict
