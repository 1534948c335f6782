"""Which tasks, or which lines, a trigger means. The commit in question is checked out."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.core.errors import BotError
from bot.core.task import Place, Task
from bot.core.text import changes, decode, split
from bot.frontends.github.api import Api, ApiError
from bot.frontends.github.event import Refused, Trigger
from bot.frontends.github.pulls import proposed_tasks
from bot.frontends.github.remote import Remote
from bot.git.repo import Repo
from bot.index.markers import ADDRESSED_GREP, ANY_GREP
from bot.sources.comments import added_since, addressed_tasks, stored_tasks


@dataclass(frozen=True)
class Shard:
    number: int
    count: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"\s*(\d{1,3})\s*/\s*(\d{1,3})\s*", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise BotError(f"`{text}` is no shard", "Write it like 2/4, counting from 1.")
        return cls(int(match[1]), int(match[2]))

    def has(self, path: str) -> bool:
        """Whether a task is this shard's. Only its path counts, so shards agree even on different commits."""
        return int.from_bytes(hashlib.sha256(os.fsencode(path)).digest()) % self.count == self.number - 1


def chosen_tasks(repo: Repo, api: Api, remote: Remote, trigger: Trigger, base: str, shard: Shard) -> list[Task]:
    """`base` is the commit that the trigger's base branch is on."""
    head = repo.resolve("HEAD")
    paths = [path for path in repo.grep(ANY_GREP if trigger.every_task else ADDRESSED_GREP) if shard.has(path)]
    tasks = (stored_tasks if trigger.every_task else addressed_tasks)(repo, head, paths)
    if tasks and trigger.before and (before := remote.fetch_if_kept(trigger.before)):
        tasks = added_since(repo, tasks, before)
    if tasks and trigger.branch != trigger.base and (fork_point := _merge_base(api, base, head)):
        tasks = added_since(repo, tasks, remote.fetch(fork_point))
    proposed = proposed_tasks(api, trigger.base) if tasks and trigger.opens_pull else set()
    return [task for task in tasks if task.id not in proposed]


def _merge_base(api: Api, base: str, head: str) -> str | None:
    """GitHub is asked because a runner's clone has no history. None if the two have none in common."""
    try:
        return str(api.get(f"compare/{base}...{head}", per_page=1)["merge_base_commit"]["sha"])
    except ApiError as error:
        if error.status != 404:
            raise
        return None


def commented_place(repo: Repo, remote: Remote, comment: Mapping[str, Any]) -> Place:
    """Where the lines of a review comment are now. The branch may have moved since it was written."""
    path = comment["path"]
    if (now := repo.read("HEAD", path)) is None:
        raise Refused(f"the branch has no file {path}")
    last = comment.get("original_line")
    if not last or comment.get("subject_type") == "file":
        return Place(path)
    if comment.get("side") == "LEFT":
        raise Refused("the comment is on removed lines; put it on the lines that should change")
    first = (comment.get("start_side") != "LEFT" and comment.get("original_start_line")) or last
    commit = remote.fetch_if_kept(comment["original_commit_id"])
    then = repo.read(commit, path) if commit else None
    edits = changes(split(decode(then or b"")), split(decode(now)))
    if then is None or any(edit.start < last and edit.end >= first for edit in edits):
        raise Refused("the lines have changed since the comment was written; comment on them again")
    shift = sum(len(edit.lines) - (edit.end - edit.start) for edit in edits if edit.end < first)
    return Place(path, first + shift, last + shift)
