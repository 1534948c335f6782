"""The one comment that answers a trigger. Later news, and a job that is run again, change it in place."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from bot.frontends.github.api import Api, ApiError
from bot.frontends.github.selection import Shard


class ReplyComment:
    def __init__(self, api: Api, pull: int, comment: Mapping[str, Any], shard: Shard) -> None:
        """Each comment that asks gets a reply of its own. All pushes to a pull request share one."""
        self._api = api
        self._marker = f"<!-- bot reply to {comment.get('id', 'pushes')}, shard {shard.number} -->\n\n"
        kind = "pulls" if "path" in comment else "issues"
        self._all = self._new = f"{kind}/{pull}/comments"
        if kind == "pulls":  # only a thread's first comment takes replies
            self._new += f"/{comment.get('in_reply_to_id') or comment['id']}/replies"
        self._each = f"{kind}/comments"
        self._id: int | None = None

    def write(self, markdown: str) -> None:
        body = {"body": self._marker + markdown}
        self._id = self._id or next((c["id"] for c in self._api.pages(self._all) if self._is_ours(c)), None)
        if self._id:
            try:
                self._api.send("PATCH", f"{self._each}/{self._id}", body)
                return
            except ApiError as error:
                if error.status != 404:  # someone has deleted it
                    raise
        self._id = self._api.send("POST", self._new, body)["id"]

    def _is_ours(self, comment: Mapping[str, Any]) -> bool:
        """Whether the bot wrote a comment. The marker alone does not tell, since anyone can type it."""
        if not (comment.get("body") or "").startswith(self._marker.strip()) or not (user := comment["user"]):
            return False
        return bool(user["login"] == self._login if self._login else user["type"] == "Bot")

    @cached_property
    def _login(self) -> str | None:
        """None for a workflow's or an app's token, which belongs to no user."""
        try:
            return str(self._api.get("/user")["login"])
        except ApiError as error:
            if error.status != 403:
                raise
            return None
