"""Finds and opens pull requests."""

import re
from collections.abc import Mapping
from typing import Any

from bot.engine.message import TASK_TRAILER
from bot.frontends.github.api import Api, ApiError

BRANCH_PREFIX = "bot/run-"
_DESCRIPTION = (
    "A language model wrote these commits, and the tests passed on each. "
    "The bot's comment below has the diffs and the evidence. Review them before you merge."
)


def is_from_fork(pull: Mapping[str, Any]) -> bool:
    """Whether the head is in another repository, or in none because its fork was deleted."""
    return not pull["head"]["repo"] or pull["head"]["repo"]["id"] != pull["base"]["repo"]["id"]


def open_pull_from(api: Api, branch: str) -> Any:
    """The open pull request from one of the repository's branches, or None."""
    owner = api.repository.partition("/")[0]
    return next((pull for pull in api.pages("pulls", head=f"{owner}:{branch}") if not is_from_fork(pull)), None)


def ensure_pull(api: Api, branch: str, base: str) -> int:
    """Opens the pull request, unless another shard of the same run has done so."""
    wanted = {"title": "Tested edits from the bot", "body": _DESCRIPTION, "head": branch, "base": base}
    try:
        pull = api.send("POST", "pulls", wanted)
    except ApiError:
        if not (pull := open_pull_from(api, branch)):
            raise
    return int(pull["number"])


def proposed_tasks(api: Api, base: str) -> set[str]:
    """The ids of the tasks that wait for review in the bot's open pull requests."""
    return {
        identity
        for pull in api.pages("pulls", base=base)
        if pull["head"]["ref"].startswith(BRANCH_PREFIX) and not is_from_fork(pull)
        for commit in api.pages(f"pulls/{pull['number']}/commits")
        for identity in re.findall(rf"(?m)^{TASK_TRAILER}: (\w+)", commit["commit"]["message"])
    }
