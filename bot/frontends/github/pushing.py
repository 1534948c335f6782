"""The Action's destination: each verified change is committed and pushed at once, never with force."""

import re

from bot.core.errors import Impossible, RunEnded, Undeliverable
from bot.edit.trees import edited_tree
from bot.engine.delivery import Delivery
from bot.engine.policy import Approved
from bot.frontends.github.remote import Remote
from bot.git.commit import create_commits
from bot.git.repo import GitError, Repo
from bot.index.files import source_in
from bot.index.locate import find_comment
from bot.verify.comparison import Comparison

MOST_RACES = 10


class RemoteBranch:
    def __init__(self, repo: Repo, remote: Remote, branch: str, start: str, *, is_new: bool) -> None:
        self._repo = repo
        self._remote = remote
        self._branch = branch
        self._is_new = is_new
        self._head = start
        self.tree = self._repo.tree(start)

    def deliver(self, approved: Approved) -> Delivery:
        """Raises `Rejected` if the branch has moved and the change fails there. The next attempt starts from there."""
        for _ in range(MOST_RACES):
            # GitHub notifies whoever a commit message mentions. A word joiner, which has no width, prevents that.
            quiet = ((tree, re.sub(r"@(?=\w)", "@\u2060", message)) for tree, message, _ in approved.commits)
            commits = create_commits(self._repo, self._head, quiet)
            if self._push(commits[-1]):
                self._head, self.tree, self._is_new = commits[-1], approved.comparison.tree, False
                return Delivery.of("committed", approved, commits=commits)
            self._check_still_wanted(approved.comparison)
            approved = approved.on(self.tree)
        raise Undeliverable(f"the branch moved {MOST_RACES} times while the edit was being tested")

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

    def _check_still_wanted(self, comparison: Comparison) -> None:
        commented = [edit for edit in comparison.edits if edit.task_id]
        before, now = (
            {edit.task_id for edit in commented if find_comment(source_in(self._repo, tree, edit.path), edit.task_id)}
            for tree in (comparison.base, self.tree)
        )
        if before - now:
            raise Impossible("its comment was removed or reworded during the run")
        if edited_tree(self._repo, self.tree, comparison.edits) == self.tree:
            raise Impossible("the same edit reached the branch during the run")
