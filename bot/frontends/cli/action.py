"""`bot action`."""

import os
import sys
from typing import Any

import click

from bot.core.errors import BotError
from bot.frontends.options import RUN_SETTINGS, setting_options


@click.command(epilog="Example: bot action --shard 2/4", context_settings={"auto_envvar_prefix": "INPUT"})
@click.option("--request", default="", metavar="TEXT", help="What a run by hand or on a schedule should do.")
@click.option("--shard", default="1/1", metavar="I/N", help="Take the I-th of N shares of the files.")
@click.option("--token-stdin", is_flag=True, help="Read the token from standard input, not from GITHUB_TOKEN.")
@setting_options(*RUN_SETTINGS)
def action(request: str, shard: str, token_stdin: bool, **flags: Any) -> int:
    """Respond to the event of a GitHub Actions job.

    Each option can also come from INPUT_<NAME>, which is how the Action passes its inputs.
    """
    from bot.frontends.github.run import ActionRun
    from bot.frontends.github.runner import WorkflowJob, suspend_workflow_commands
    from bot.frontends.github.selection import Shard

    job = WorkflowJob.from_environment()
    suspend_workflow_commands()
    inherited = os.environ.pop("GITHUB_TOKEN", "")
    if not (token := (sys.stdin.read() if token_stdin else inherited).strip()):
        raise BotError("there is no token for GitHub", "Leave the github-token input at its default, or set it to one.")
    return ActionRun(job, token, Shard.parse(shard), flags).run(request)
