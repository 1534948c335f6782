"""`bot list`."""

import click

from bot.core.text import one_line, printable
from bot.frontends.options import json_option, open_repository, places_argument, since_option
from bot.frontends.output import place_of, print_json, wrapped
from bot.sources.comments import find_tasks


@click.command("list", epilog="Example: bot list src --since main")
@places_argument
@since_option
@json_option
def list_tasks(places: tuple[str, ...], since: str | None, as_json: bool) -> None:
    """List the tasks, addressed ones first. Needs no model."""
    repo, _ = open_repository({})
    found = find_tasks(repo, places, since)
    for reason in found.skipped:
        click.echo(f"skipped: {printable(reason)}", err=True)
    if as_json:
        print_json({"tasks": [task.as_json() for task in found.tasks]})
    elif found.tasks:
        click.echo(
            wrapped("\n".join(f"{task.id} {place_of(task)}: {one_line(task.text, 200)}" for task in found.tasks))
        )
    else:
        click.echo("no tasks", err=True)
