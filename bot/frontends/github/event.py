"""Reads what an event asks for, and whether its sender may ask."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from bot.core.errors import BotError
from bot.frontends.github.api import Api, ApiError
from bot.frontends.github.pulls import is_from_fork, open_pull_from
from bot.frontends.github.runner import WorkflowJob
from bot.sources.dispatch import read_fixing

_COMMAND = re.compile(r"\s*/bot(?:[:：]|\s|$)\s*(?:apply\s*$)?(.*)", re.IGNORECASE | re.DOTALL)
_COMMENTS = ("issue_comment", "pull_request_review_comment")


class Ignored(Exception):
    """The event is not for the bot, which leaves no trace outside the job."""


class Refused(Exception):
    """The event is for the bot, which says why it will not act."""


@dataclass(frozen=True)
class Trigger:
    branch: str  # where the work starts
    base: str  # the branch that supplies the settings; tasks that are in it already are not new
    pull: int | None = None
    request: str = ""  # without one, the work is in task comments
    comment: Mapping[str, Any] = field(default_factory=dict)  # the one that asked
    before: str = ""  # the branch's commit before a push
    every_task: bool = False  # also plain and old ones
    opens_pull: bool = False
    refusal: str = ""


def read_trigger(job: WorkflowJob, api: Api, request: str) -> Trigger:
    """`request` is the workflow's own, and counts where a run is started by hand or by the clock. `fix` always does."""
    if job.event in ("workflow_dispatch", "schedule"):
        branch = _branch(job.ref)
        return Trigger(branch, branch, request=request.strip(), every_task=True, opens_pull=True)
    if job.event not in (*_COMMENTS, "pull_request", "push"):
        hint = "Use issue_comment, pull_request_review_comment, pull_request, push, workflow_dispatch or schedule."
        raise BotError(f"the Action does not run on `{job.event}`", hint)
    try:
        if job.payload["sender"].get("type") == "Bot":
            raise Ignored("the event comes from a bot")
        trigger = _from_push(job.payload, api) if job.event == "push" else _from_pull(job.event, job.payload, api)
        return replace(trigger, request=request.strip()) if read_fixing(request) and not trigger.comment else trigger
    except (KeyError, TypeError) as error:
        raise BotError(f"the {job.event} event is not as GitHub sends it: {error!r}", "Run it on GitHub.") from error


def _branch(ref: str) -> str:
    if not ref.startswith("refs/heads/"):
        raise Ignored(f"{ref} is no branch")
    return ref.removeprefix("refs/heads/")


def _from_push(payload: Mapping[str, Any], api: Api) -> Trigger:
    branch, default = _branch(payload["ref"]), payload["repository"]["default_branch"]
    if payload["deleted"]:
        raise Ignored("the branch was deleted")
    before = "" if payload["created"] else payload["before"]
    if branch == default:
        return Trigger(branch, default, before=before, opens_pull=True)
    pull = open_pull_from(api, branch)
    return Trigger(branch, pull["base"]["ref"] if pull else default, pull and pull["number"], before=before)


def _from_pull(event: str, payload: Mapping[str, Any], api: Api) -> Trigger:
    comment, request = {}, ""
    if event in _COMMENTS:
        comment = payload["comment"]
        if payload["action"] != "created" or not (command := _COMMAND.match(comment["body"])):
            raise Ignored("it is no new comment that starts with /bot")
        request = command[1].replace("\r\n", "\n").strip()
    if event == "issue_comment" and not payload["issue"].get("pull_request"):
        raise Ignored("the comment is on an issue, not on a pull request")
    _require_write_access(api, (comment["user"] if comment else payload["sender"])["login"])
    number = payload["issue" if event == "issue_comment" else "pull_request"]["number"]
    pull = api.get(f"pulls/{number}")
    refusal = "the pull request is closed" if pull["state"] != "open" else ""
    if is_from_fork(pull):
        refusal = "the pull request comes from a fork, and the bot runs no fork's code"
    if refusal and not comment:
        raise Ignored(refusal)
    return Trigger(pull["head"]["ref"], pull["base"]["ref"], number, request, comment, refusal=refusal)


def _require_write_access(api: Api, login: str) -> None:
    """Asks GitHub for the user's permission. The payload's `author_association` does not imply one."""
    try:
        permission = api.get(f"collaborators/{quote(login, safe='')}/permission")["permission"]
    except ApiError as error:
        if error.status != 404:
            raise
        permission = "none"
    if permission not in ("admin", "write"):
        raise Ignored(f"{login} may not write to this repository")
