"""What the hook does once a staged file may hold work for it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import click

from bot.core.deadline import Deadline
from bot.core.errors import BotError, OutOfTime
from bot.core.outcome import Outcome
from bot.core.task import Task, task_id
from bot.core.text import one_line
from bot.engine.session import Session, open_session
from bot.frontends.hook.memory import Memory
from bot.frontends.hook.unstaged import BesideUnstagedWork
from bot.frontends.options import open_repository
from bot.frontends.output import Terminal, place_of, wrapped
from bot.git.repo import Repo
from bot.git.trees import staged_tree
from bot.index.files import own_files
from bot.languages.registry import language_of
from bot.sources.comments import addressed_tasks
from bot.sources.dispatch import do_comments, do_fixes

T = TypeVar("T")


def check_staged(paths: Sequence[str]) -> int:
    tasks = addressed_tasks(Repo(), "", paths)
    for task in tasks:
        click.echo(wrapped(f"{place_of(task)}: {one_line(task.text, 200)}"))
    if tasks:
        click.echo("These tasks are addressed to the bot. Run `bot apply`, or remove the comments.", err=True)
    return int(bool(tasks))


def apply_staged(paths: Sequence[str], flags: Mapping[str, Any]) -> int:
    return _run(flags, lambda repo: addressed_tasks(repo, "", paths), _do_new_tasks)


def fix_staged(paths: Sequence[str], only: str | None, flags: Mapping[str, Any]) -> int:
    def fix(session: Session, files: Sequence[str]) -> None:
        tree = staged_tree(session.repo)
        memory, whole = Memory(session.repo, tree, session.settings), Task(task_id(tree, only or ""), "", 0, None, "")
        if past := memory.recall(whole):
            session.progress.note(f"bot: not fixing again: {past}. `bot fix` tries again.")
            return
        try:
            do_fixes(session, BesideUnstagedWork(session.repo, tree), files, only)
        except OutOfTime:
            memory.keep_overdue([whole])
            raise
        finally:
            memory.keep(
                [Outcome(whole, "failed", o.reason) for o in session.outcomes if o.status in ("failed", "held")]
            )

    return _run(flags, lambda repo: own_files(repo, filter(language_of, paths)), fix)


def _run(
    flags: Mapping[str, Any], find: Callable[[Repo], Sequence[T]], do: Callable[[Session, Sequence[T]], None]
) -> int:
    """Only a written edit stops the commit. Whatever else goes wrong is told, and lets it pass."""
    terminal = Terminal()
    try:
        repo, settings = open_repository(flags)
        deadline = Deadline.after(settings.hook_seconds)
        if work := find(repo):
            if operation := repo.operation():  # what is staged then is mostly not the user's new work
                raise BotError(f"a {operation} is in progress", "Run `bot apply` when it is finished.")
            with open_session(repo, settings, terminal, "hook", deadline) as session:
                do(session, work)
    except (BotError, OSError) as error:
        terminal.note(f"bot: tasks are left undone: {error}")
        terminal.note(f"hint: {error.hint if isinstance(error, BotError) else 'Put that right and run `bot apply`.'}")
    finally:
        terminal.pause()
    for outcome in terminal.outcomes:
        if outcome.status == "held":
            terminal.note(f"bot: after your commit, `bot accept {outcome.task.id}` commits the held edit.")
        elif outcome.status == "failed":
            terminal.note(f"bot: `bot show {outcome.task.id}` shows the failed attempts.")
    if written := any(outcome.status == "applied" for outcome in terminal.outcomes):
        terminal.note("bot: the commit is stopped for your review. Stage what you want to keep, and commit again.")
    return int(written)


def _do_new_tasks(session: Session, tasks: Sequence[Task]) -> None:
    tree = staged_tree(session.repo)
    memory = Memory(session.repo, tree, session.settings)
    most = session.settings.max_tasks
    new: list[Task] = []
    for task in tasks:
        if len(new) < most and (past := memory.recall(task)):
            session.progress.note(f"bot: leaving {task.id} {place_of(task)}: {past}. `bot apply` tries again.")
        else:
            new.append(task)
    if not new:
        return
    try:
        do_comments(session, new, BesideUnstagedWork(session.repo, tree))
    except OutOfTime:
        memory.keep_overdue(new[:most])
        raise
    finally:
        memory.keep(session.outcomes)
