"""`bot apply`."""

from typing import Any

import click

from bot.cli.options import RUN_SETTINGS, json_option, open_repository, places_argument, setting_options, since_option
from bot.cli.output import reporting
from bot.delivery import Branch, Destination, DryRun
from bot.git.trees import snapshot
from bot.tasks.find import find_tasks
from bot.workshop import Workshop, open_workshop


@click.command(epilog="Example: bot apply src/slug.py:12 --attempts 4")
@places_argument
@since_option
@click.option("--branch", metavar="NAME", help="Commit on a new branch, and switch to it.")
@click.option("--dry-run", is_flag=True, help="Write and test the edits, but change nothing.")
@json_option
@setting_options(*RUN_SETTINGS)
def apply(
    places: tuple[str, ...], since: str | None, branch: str | None, dry_run: bool, as_json: bool, **flags: Any
) -> int:
    """Work through the tasks, one tested commit each."""
    with reporting(as_json=as_json) as terminal:
        repo, settings = open_repository(flags)
        with open_workshop(repo, settings, terminal, "apply") as workshop:
            found = find_tasks(repo, places, since)
            for reason in found.skipped:
                terminal.note(f"skipped: {reason}")
            terminal.extra["left"] = [task.as_json() for task in found.tasks[settings.max_tasks :]]
            if found.tasks:
                workshop.do_tasks(found.tasks, _destination(workshop, branch, dry_run))
            else:
                terminal.note("no tasks; write a comment such as `# TODO(bot): handle an empty list`")
    return terminal.exit_code


def _destination(workshop: Workshop, branch: str | None, dry_run: bool) -> Destination:
    if dry_run:
        workshop.repo.require_idle()
        return DryRun(workshop.gate, snapshot(workshop.repo))
    return Branch(workshop.gate, branch)
