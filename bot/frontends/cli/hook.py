"""`bot hook`. It runs before every commit, so it loads the rest of the bot only when a staged file may hold a task."""

import os
from typing import Any

import click

from bot.frontends.hook.staged import staged_files
from bot.index.markers import ADDRESSED_GREP


class HookCommand(click.Command):
    """Declares the settings' flags only when one may be given. Loading them would slow every commit."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if any(word.startswith("-") and word not in ("--check", "--fix") for word in args):
            from bot.frontends.options import RUN_SETTINGS, setting_options

            for name in ("hook_seconds", *RUN_SETTINGS):
                if all(parameter.name != name for parameter in self.params):
                    setting_options(name)(self)
        return super().parse_args(ctx, args)


@click.command(cls=HookCommand, epilog="Example: bot hook --check")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--check", is_flag=True, help="Only fail if addressed tasks are staged. Needs no model.")
@click.option("--fix", is_flag=True, help="Fix the staged files' failing tests and findings, in place of their tasks.")
@click.option("--only", type=click.Choice(["tests", "findings"]), help="With --fix, fix only these.")
def hook(files: tuple[str, ...], check: bool, fix: bool, only: str | None, **flags: Any) -> int:
    """Do the addressed tasks in the staged files, as a pre-commit hook.

    Exits with 1 when it has written an edit for you to review. It never stages.
    """
    if os.environ.get("BOT_RUNNING") or not (paths := staged_files(files, "" if fix else ADDRESSED_GREP)):
        return 0
    from bot.frontends.hook.run import apply_staged, check_staged, fix_staged

    if fix:
        return fix_staged(paths, only, flags)
    return check_staged(paths) if check else apply_staged(paths, flags)
