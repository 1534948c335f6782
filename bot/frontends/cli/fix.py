"""`bot fix`."""

from typing import Any

import click

from bot.engine.session import open_session
from bot.frontends.cli.apply import destination_for, destination_options
from bot.frontends.options import RUN_SETTINGS, json_option, only_option, open_repository, setting_options
from bot.frontends.output import reporting
from bot.sources.comments import read_place
from bot.sources.dispatch import do_fixes


@click.command(epilog="Example: bot fix src --only findings")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())
@only_option
@click.option("--since", metavar="REV", help="Only what concerns lines that have changed since this revision.")
@destination_options
@json_option
@setting_options(*RUN_SETTINGS)
def fix(
    paths: tuple[str, ...],
    only: str | None,
    since: str | None,
    branch: str | None,
    dry_run: bool,
    review: bool,
    as_json: bool,
    **flags: Any,
) -> int:
    """Fix failing tests, then the findings of linters and type checkers."""
    with reporting(as_json=as_json) as terminal:
        repo, settings = open_repository(flags)
        chosen, start = [read_place(repo, path).path for path in paths], since and repo.resolve(since)
        with open_session(repo, settings, terminal, "fix") as session:
            do_fixes(session, destination_for(session, terminal, branch, dry_run, review), chosen, only, start)
    return terminal.exit_code
