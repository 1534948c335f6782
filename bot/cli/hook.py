"""`bot hook`. It runs before every commit, so it loads the rest of the bot only when a staged file may hold a task."""

import os
from typing import Any

import click

from bot.cli.options import RUN_SETTINGS, setting_options
from bot.hook.staged import marked_files


@click.command(epilog="Example: bot hook --check")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--check", is_flag=True, help="Only fail if addressed tasks are staged. Needs no model.")
@setting_options("hook_seconds", *RUN_SETTINGS)
def hook(files: tuple[str, ...], check: bool, **flags: Any) -> int:
    """Do the addressed tasks in the staged files, as a pre-commit hook.

    Exits with 1 when it has written an edit for you to review. It never stages.
    """
    if os.environ.get("BOT_RUNNING") or not (paths := marked_files(files)):
        return 0
    from bot.hook.run import apply_staged, check_staged

    return check_staged(paths) if check else apply_staged(paths, flags)
