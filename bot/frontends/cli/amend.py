"""`bot accept` and `bot undo`: the user's word on an earlier result."""

from typing import Any

import click

from bot.engine.accept import accept as accept_edit
from bot.engine.session import open_session
from bot.engine.undo import undo as undo_last
from bot.frontends.options import TEST_SETTINGS, json_option, open_repository, setting_options
from bot.frontends.output import reporting


@click.command(epilog="Example: bot accept 3fa9")
@click.argument("task_id", metavar="ID")
@json_option
@setting_options(*TEST_SETTINGS)
def accept(task_id: str, as_json: bool, **flags: Any) -> int:
    """Commit a held edit, if the tests still pass."""
    with reporting(as_json=as_json) as terminal:
        repo, settings = open_repository(flags | {"require": "passing"})
        with open_session(repo, settings, terminal, "accept") as session:
            accept_edit(session, task_id)
    return terminal.exit_code


@click.command(epilog="Example: bot undo")
@json_option
def undo(as_json: bool) -> None:
    """Revert the bot's last commit, and keep later work."""
    with reporting(as_json=as_json) as terminal:
        repo, settings = open_repository({})
        with open_session(repo, settings, terminal, "undo") as session:
            session.record(undo_last(repo))
