"""One job of the Action, from the event to the reply."""

import os
from collections.abc import Mapping
from typing import Any

from bot.core.errors import BotError
from bot.core.settings import REPOSITORY_FILES, Settings, load_settings
from bot.engine.session import open_session
from bot.frontends.github.api import Api
from bot.frontends.github.event import Ignored, Refused, Trigger, read_trigger
from bot.frontends.github.pulls import BRANCH_PREFIX, ensure_pull, open_pull_from
from bot.frontends.github.pushing import RemoteBranch
from bot.frontends.github.remote import Remote, stored_credentials_removed
from bot.frontends.github.reporter import Reporter
from bot.frontends.github.runner import WorkflowJob
from bot.frontends.github.selection import Shard, chosen_tasks, commented_place
from bot.git.repo import Repo
from bot.sources.dispatch import do_comments, do_request
from bot.sources.requests.intent import checked_request, is_undo
from bot.verify.sandbox.choice import find_sandbox

IDENTITY = {"NAME": "github-actions[bot]", "EMAIL": "41898282+github-actions[bot]@users.noreply.github.com"}


class ActionRun:
    def __init__(self, job: WorkflowJob, token: str, shard: Shard, flags: Mapping[str, Any]) -> None:
        self._job = job
        self._token = token
        self._shard = shard
        self._flags = flags
        self._api = Api(job.api_url, job.repository, token)
        self._reporter = Reporter(job, self._api, shard)
        self._new_branch = BRANCH_PREFIX + job.run_id  # the shards of a run share it

    def run(self, request: str) -> int:
        reporter, status = self._reporter, "error"
        try:
            self._respond(read_trigger(self._job, self._api, request))
            status = "failed" if reporter.exit_code else "done"
        except (Ignored, Refused) as reason:
            status = "ignored" if isinstance(reason, Ignored) else "refused"
            reporter.remark = f"{status}: {reason}"
            reporter.note(reporter.remark)
        except BotError as error:
            reporter.remark = f"error: {error}\nhint: {error.hint}"
            raise
        except BaseException:
            reporter.remark = "The job stopped early. The log says why."
            raise
        finally:
            reporter.close(status)
        return reporter.exit_code

    def _respond(self, trigger: Trigger) -> None:
        if self._shard.number > 1 and (trigger.request or trigger.refusal):
            raise Ignored("the first shard answers this")
        if trigger.pull and trigger.comment:  # someone waits for an answer, whatever it is
            self._reporter.reply_on(trigger.pull, trigger.comment)
        if trigger.refusal:
            raise Refused(trigger.refusal)
        if trigger.request and is_undo(checked_request(trigger.request)):
            raise Refused("undoing works only in a clone; run `bot undo` there, and push")
        for role in ("AUTHOR", "COMMITTER"):
            for part, value in IDENTITY.items():
                os.environ.setdefault(f"GIT_{role}_{part}", value)
        repo = Repo()
        try:
            with stored_credentials_removed(repo, self._token):
                self._work(repo, Remote(repo, self._job, self._token), trigger)
        finally:
            if trigger.opens_pull:
                self._propose(trigger.base)

    def _work(self, repo: Repo, remote: Remote, trigger: Trigger) -> None:
        reporter = self._reporter
        branch = self._new_branch if trigger.opens_pull else trigger.branch
        base, head = remote.head(trigger.base), remote.head(branch)
        start = head or (base if trigger.opens_pull else None)
        if not base or not start:
            raise Refused("the branch no longer exists")
        settings = self._settings(repo, base)
        repo.raw("-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", "--detach", start)
        on_lines = trigger.request and "path" in trigger.comment
        places = [commented_place(repo, remote, trigger.comment)] if on_lines else []
        tasks = [] if trigger.request else chosen_tasks(repo, self._api, remote, trigger, base, self._shard)
        if not tasks and not trigger.request:
            reporter.remark = "There are no new tasks."
            reporter.note(reporter.remark)
            return
        if len(tasks) > settings.max_tasks:
            reporter.remark = f"Taking {settings.max_tasks} of {len(tasks)} tasks. Raise max-tasks for more."
        if trigger.pull:
            reporter.reply_on(trigger.pull, trigger.comment)
        find_sandbox(settings.sandbox)  # refuses before the model is asked anything
        reporter.update_reply(working=True)
        with open_session(repo, settings, reporter, "action") as session:
            destination = RemoteBranch(repo, remote, branch, start, is_new=not head)
            if trigger.request:
                do_request(session, trigger.request, destination, places, is_conversation=bool(trigger.comment))
            else:
                do_comments(session, tasks, destination)

    def _settings(self, repo: Repo, base: str) -> Settings:
        """The settings from the base branch, so that a pull request cannot change those that it is judged by."""
        files = {name: data for name, data in repo.read_all(base, REPOSITORY_FILES).items() if data}
        sandbox = self._flags.get("sandbox") or os.environ.get("BOT_SANDBOX") or "require"
        return load_settings({**self._flags, "sandbox": sandbox}, files)

    def _propose(self, base: str) -> None:
        if self._reporter.commits:
            self._reporter.reply_on(ensure_pull(self._api, self._new_branch, base), {})
        elif self._reporter.outcomes and (pull := open_pull_from(self._api, self._new_branch)):
            self._reporter.reply_on(pull["number"], {})
