"""Writes an edit of the staged tree to the working tree, unless the user's unstaged changes are in its way.

pre-commit takes those changes out of the files while hooks run, and puts them back with `git apply`. If an edit keeps
that from working, it discards the edits of every hook. So the same step is tried here first, on a private index.
"""

import os

import psutil

from bot.core.errors import Rejected, Undeliverable
from bot.edit.trees import edited_tree
from bot.engine.delivery import Delivery, WorkingTree, keep_uncommitted_lines
from bot.engine.landing import plan
from bot.engine.policy import Approved
from bot.git.hooks import hook_stores
from bot.git.repo import GitError, Repo
from bot.git.state import temporary_folder
from bot.verify.comparison import Comparison


class BesideUnstagedWork(WorkingTree):
    def deliver(self, approved: Approved) -> Delivery:
        if self._collides(approved.comparison):
            raise Undeliverable("it is verified, but your unstaged changes are too near")
        keep_uncommitted_lines(self.repo, approved.comparison.edits)
        return super().deliver(approved)

    def _collides(self, comparison: Comparison) -> bool:
        repo = self.repo
        try:
            plan(repo, comparison.edits, staged=False)
            if not (patch := _stashed_patch()):
                return False
            # `git apply` may also succeed in the wrong place, where the lines around a change occur twice.
            expected = edited_tree(repo, _patched(repo, self.tree, patch), comparison.edits)
            return _patched(repo, comparison.tree, patch) != expected
        except (GitError, Rejected):
            return True


def _stashed_patch() -> bytes | None:
    """What the pre-commit or prek that started this process has put aside, in a file named after its process id."""
    if "PRE_COMMIT" not in os.environ:
        return None
    stores = hook_stores().values()
    for parent in psutil.Process().parents():
        names = (f"patch*-{parent.pid}", f"patches/*-{parent.pid}.patch")
        for file in (file for store in stores for name in names for file in store.glob(name)):
            if file.stat().st_mtime > parent.create_time() - 2:  # old patches stay, and process ids come round again
                return file.read_bytes()
    return None


def _patched(repo: Repo, tree: str, patch: bytes) -> str:
    with temporary_folder(repo) as folder:
        index = folder / "index"
        repo.raw("read-tree", tree, index=index)
        repo.raw("apply", "--cached", "--whitespace=nowarn", index=index, stdin=patch)
        return repo.run("write-tree", index=index)
