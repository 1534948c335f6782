"""Which lines have changed lately."""

import re

from bot.git.repo import Repo

_HUNK = re.compile(rb"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@")


def lines_changed(repo: Repo, old: str, new: str, path: str) -> set[int]:
    """Those of a file in `new`, from 1. Where lines were only removed, the one above stands for them."""
    diff = repo.raw("diff-tree", "-p", "-U0", "--no-renames", old, new, "--", path)
    hunks = ((int(start), int(count or 1)) for start, count in _HUNK.findall(diff))
    return {line for start, count in hunks for line in range(start, start + max(count, 1))}


def recent_commits(repo: Repo, most: int) -> list[str]:
    """HEAD and its first parents."""
    return repo.run("rev-list", "--first-parent", f"-{most}", "HEAD").split() if repo.head() else []
