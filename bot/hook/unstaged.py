"""Writes an edit of the staged tree to the working tree, unless the user's unstaged changes are in its way.

pre-commit takes those changes out of the files while hooks run, and puts them back with `git apply`. If an edit keeps
that from working, it discards the edits of every hook. So the same step is tried here first, on a private index.
"""

import os
from pathlib import Path

import psutil

from bot.config import cache_folder
from bot.delivery import Delivery, WorkingTree
from bot.errors import Rejected, Undeliverable
from bot.git.landing import plan
from bot.git.repo import GitError, Repo
from bot.git.state import temporary_folder
from bot.git.trees import edited_tree
from bot.verify.evidence import Gate
from bot.verify.judge import Verdict


class BesideUnstagedWork(WorkingTree):
    def __init__(self, gate: Gate, tree: str) -> None:
        super().__init__(gate, tree, "")

    def deliver(self, verdict: Verdict) -> Delivery:
        if self._collides(verdict):
            raise Undeliverable(
                self.gate.objection(verdict) or "it is verified, but your unstaged changes are too near"
            )
        return super().deliver(verdict)

    def _collides(self, verdict: Verdict) -> bool:
        repo = self.gate.judge.repo
        try:
            plan(repo, verdict.edits, staged=False)
            if not (patch := _stashed_patch()):
                return False
            # `git apply` may also succeed in the wrong place, where the lines around a change occur twice.
            expected = edited_tree(repo, _patched(repo, self.tree, patch), verdict.edits)
            return _patched(repo, verdict.tree, patch) != expected
        except (GitError, Rejected):
            return True


def _stashed_patch() -> bytes | None:
    """What the pre-commit that started this process has put aside, as `patch<time>-<its process id>`."""
    if "PRE_COMMIT" not in os.environ:
        return None
    store = Path(os.environ.get("PRE_COMMIT_HOME") or cache_folder().with_name("pre-commit"))
    for parent in psutil.Process().parents():
        for file in store.glob(f"patch*-{parent.pid}"):
            if file.stat().st_mtime > parent.create_time() - 2:  # old patches stay, and process ids come round again
                return file.read_bytes()
    return None


def _patched(repo: Repo, tree: str, patch: bytes) -> str:
    with temporary_folder(repo) as folder:
        index = folder / "index"
        repo.raw("read-tree", tree, index=index)
        repo.raw("apply", "--cached", "--whitespace=nowarn", index=index, stdin=patch)
        return repo.run("write-tree", index=index)
