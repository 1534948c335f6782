"""Takes back the bot's last change, and keeps all later work."""

import re
from dataclasses import replace

from bot.core.errors import BotError, Rejected, Undeliverable
from bot.core.outcome import Outcome
from bot.core.task import Task
from bot.edit.trees import edited_tree, edits_between
from bot.engine.history import past_outcomes
from bot.engine.landing import Position, land, plan
from bot.engine.message import TASK_TRAILER
from bot.git.commit import create_commits, require_identity
from bot.git.repo import Repo
from bot.git.trees import tree_diff


def undo(repo: Repo) -> Outcome:
    repo.require_idle()
    try:
        return _undo_applied(repo) or _revert(repo, _last_commit(repo))
    except (Rejected, Undeliverable) as conflict:
        raise BotError(
            f"cannot undo, because {conflict}", "Nothing was changed. Use `git revert`, or edit by hand."
        ) from conflict


def _undo_applied(repo: Repo) -> Outcome | None:
    """Takes back the last change if it went to the working tree instead of into a commit."""
    undone: list[str] = []
    for outcome in past_outcomes(repo):
        if outcome.is_undo:
            undone.append(outcome.task.id)
        elif outcome.status in ("applied", "committed") and outcome.task.id in undone:
            undone.remove(outcome.task.id)
        elif outcome.status == "committed":
            break
        elif outcome.status == "applied":
            landing = plan(repo, outcome.reversal, staged=False)
            if any(old != new for old, new in landing.work.values()):
                land(repo, landing)
                return Outcome(
                    outcome.task, "applied", "undone: the edit is out of the working tree again", is_undo=True
                )
    return None


def _last_commit(repo: Repo) -> str:
    reverted: set[str] = set()
    search = (
        "log",
        "--no-show-signature",
        "-z",
        "--format=%H%n%B",
        "-E",
        f"--grep=^({TASK_TRAILER}:|This reverts commit)",
    )
    for entry in repo.run(*search).split("\0") if repo.head() else ():
        commit = entry.partition("\n")[0]
        if commit not in reverted:
            reverted.update(re.findall(r"(?m)^This reverts commit (\w+)", entry))
            if re.search(rf"(?m)^{TASK_TRAILER}:", entry):
                return commit
    raise BotError("the bot has no commit on this branch to undo", "`bot log` shows past runs.")


def _revert(repo: Repo, commit: str) -> Outcome:
    require_identity(repo)
    position = Position.of(repo)
    assert position.commit
    edits = edits_between(repo, commit, f"{commit}^")
    tree = edited_tree(repo, repo.tree(position.commit), edits)
    shown = repo.run(
        "show", "-s", "--no-show-signature", f"--format=%s%n%(trailers:key={TASK_TRAILER},valueonly)", commit
    )
    subject, identity, *_ = [*shown.split("\n"), ""]
    (revert,) = create_commits(
        repo, position.commit, [(tree, f'Revert "{subject}"\n\nThis reverts commit {commit}.\n')]
    )
    landing = plan(repo, edits, staged=True)
    land(
        repo, replace(landing, ref=position.branch or "HEAD", parent=position.commit, commit=revert, reason="bot: undo")
    )
    task = Task(identity, edits[0].path if edits else "", 0, None, subject)
    diff = tree_diff(repo, position.commit, revert)
    return Outcome(task, "committed", f"undone: reverts {commit[:7]}", commit=revert, diff=diff, is_undo=True)
