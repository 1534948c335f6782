"""`bot log` and `bot show`."""

from dataclasses import asdict
from itertools import islice

import click

from bot.core.text import one_line, printable
from bot.engine.history import find_outcomes, past_runs
from bot.frontends.options import json_option
from bot.frontends.output import print_diff, print_json, print_outcome, styled, verdict_line
from bot.git.repo import Repo


@click.command(epilog="Example: bot log -n 3")
@click.option("-n", "most", type=click.IntRange(1), default=20, metavar="N", help="Most runs to show. Default: 20.")
@json_option
def log(most: int, as_json: bool) -> None:
    """Show past runs, the newest first."""
    runs = list(islice(past_runs(Repo()), most))
    if as_json:
        entries = [o.as_json() | {"started": run.started, "command": run.command} for run in runs for o in run.outcomes]
        print_json({"tasks": entries})
        return
    for run in runs:
        click.echo(styled(f"{run.started} bot {run.command}", bold=True))
        for outcome in run.outcomes:
            click.echo(f"  {verdict_line(outcome)}")
            for line in filter(None, (outcome.task.text, outcome.reason)):
                click.echo(f"    {one_line(line, 110)}")
    if not runs:
        click.echo("no runs yet", err=True)


@click.command(epilog="Example: bot show 3fa9")
@click.argument("task_id", metavar="ID")
@json_option
def show(task_id: str, as_json: bool) -> None:
    """Show one task's attempts, diffs and test output."""
    outcomes = find_outcomes(Repo(), task_id)
    attempts = next((outcome.attempts for outcome in outcomes if outcome.attempts), ())
    if as_json:
        print_json({"tasks": [outcomes[0].as_json() | {"history": [asdict(attempt) for attempt in attempts]}]})
        return
    click.echo(printable(outcomes[0].task.text) + "\n")
    for number, attempt in enumerate(attempts, 1):
        click.echo(styled(f"Attempt {number} ({attempt.style}): {attempt.result}", bold=True))
        if attempt.result != "passed":
            print_diff(attempt.diff)
            click.echo(printable(attempt.test_output if attempt.diff else attempt.reply).rstrip() + "\n")
    print_outcome(outcomes[0])
