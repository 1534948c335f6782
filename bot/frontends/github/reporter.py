"""Tells of a job's progress: in the log, in the reply, and at the end in the summary and the outputs."""

from collections.abc import Mapping
from typing import Any

from bot.core.outcome import Outcome
from bot.frontends.github.api import Api, ApiError
from bot.frontends.github.markdown import COMMENT_LIMIT, SUMMARY_LIMIT, report
from bot.frontends.github.reply import ReplyComment
from bot.frontends.github.runner import WorkflowJob, write_outputs, write_summary
from bot.frontends.github.selection import Shard
from bot.frontends.output import Terminal


class Reporter(Terminal):
    def __init__(self, job: WorkflowJob, api: Api, shard: Shard) -> None:
        super().__init__()
        self.remark = ""  # what there is to say beside the tasks
        self._job = job
        self._api = api
        self._shard = shard
        self._pull: int | None = None
        self._reply: ReplyComment | None = None

    @property
    def commits(self) -> list[str]:
        return list(dict.fromkeys(outcome.commit for outcome in self.outcomes if outcome.commit))

    def reply_on(self, pull: int, comment: Mapping[str, Any]) -> None:
        self._pull, self._reply = pull, ReplyComment(self._api, pull, comment, self._shard)

    def finished(self, outcome: Outcome) -> None:
        super().finished(outcome)
        self.update_reply(working=True)

    def update_reply(self, *, working: bool) -> None:
        """Writes the reply as it stands. If GitHub refuses it, the work goes on."""
        try:
            if self._reply:
                self._reply.write(report(self.outcomes, self.remark, self._job.url, COMMENT_LIMIT, working=working))
        except ApiError as error:
            self.note(f"the reply could not be written: {error}\nhint: {error.hint}")

    def close(self, status: str) -> None:
        commits = self.commits
        last = commits[-1] if commits else ""
        write_outputs({"status": status, "commits": len(commits), "commit": last, "pull-request": self._pull or ""})
        write_summary(report(self.outcomes, self.remark, self._job.url, SUMMARY_LIMIT))
        self.update_reply(working=False)
