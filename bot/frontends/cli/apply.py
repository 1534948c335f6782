"""`bot apply`."""

from typing import Any

import click

from bot.core.errors import BotError
from bot.engine.delivery import Branch, Destination, DryRun
from bot.engine.session import Session, open_session
from bot.frontends.cli.review import Review
from bot.frontends.options import (
    RUN_SETTINGS,
    F,
    json_option,
    open_repository,
    places_argument,
    setting_options,
    since_option,
)
from bot.frontends.output import Terminal, reporting
from bot.git.trees import snapshot
from bot.sources.comments import find_tasks, read_place
from bot.sources.dispatch import do_comments, do_request


def destination_options(command: F) -> F:
    click.option("--review", is_flag=True, help="Ask before each commit.")(command)
    click.option("--dry-run", is_flag=True, help="Write and test the edits, but change nothing.")(command)
    return click.option("--branch", metavar="NAME", help="Commit on a new branch, and switch to it.")(command)


@click.command(epilog="Example: bot apply src/slug.py:12 --attempts 4")
@places_argument
@click.option("-m", "--message", metavar="TEXT", help="Do a written request instead of the comments.")
@since_option
@destination_options
@json_option
@setting_options(*RUN_SETTINGS)
def apply(
    places: tuple[str, ...],
    message: str | None,
    review: bool,
    since: str | None,
    branch: str | None,
    dry_run: bool,
    as_json: bool,
    **flags: Any,
) -> int:
    """Work through the tasks, one tested commit each."""
    with reporting(as_json=as_json) as terminal:
        repo, settings = open_repository(flags)
        with open_session(repo, settings, terminal, "apply") as session:
            if message is not None:
                if not message.strip():
                    raise BotError("the request is empty", 'Write it like: bot apply -m "rename a to b"')
                located = [read_place(repo, place) for place in places]
                do_request(session, message, destination_for(session, terminal, branch, dry_run, review), located)
                return terminal.exit_code
            found = find_tasks(repo, places, since)
            for reason in found.skipped:
                terminal.note(f"skipped: {reason}")
            terminal.extra["left"] = [task.as_json() for task in found.tasks[settings.max_tasks :]]
            if found.tasks:
                do_comments(session, found.tasks, destination_for(session, terminal, branch, dry_run, review))
            else:
                terminal.note("no tasks; write a comment such as `# TODO(bot): handle an empty list`")
    return terminal.exit_code


def destination_for(
    session: Session, terminal: Terminal, branch: str | None, dry_run: bool, review: bool
) -> Destination:
    if dry_run:
        session.repo.require_idle()
        return DryRun(snapshot(session.repo))
    commits = Branch(session.runs, branch)
    return Review(commits, terminal) if review else commits
