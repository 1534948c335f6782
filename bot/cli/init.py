"""`bot init`."""

import sys
from dataclasses import asdict, replace
from typing import Any

import click

from bot.cli.options import json_option, open_repository, setting_options
from bot.cli.output import print_json, styled, wrapped
from bot.git.repo import Repo
from bot.git.state import locked
from bot.setup.automation import WORKFLOW, add_hook, add_workflow, check_uses, has_hook, has_workflow
from bot.setup.config_file import save_settings
from bot.setup.survey import Step, find_model, find_tests
from bot.text import printable


@click.command(epilog='Example: bot init --test-cmd "make test" --hook')
@click.option("--hook/--no-hook", default=None, help="Add the pre-commit hook. Default: ask.")
@click.option(
    "--workflow", "uses", metavar="OWNER/REPO@REF", help="Add a GitHub workflow that uses this copy of the bot."
)
@json_option
@setting_options("url", "model", "test_cmd")
def init(hook: bool | None, uses: str | None, as_json: bool, **flags: Any) -> None:
    """Set this repository up.

    Shows the model and the tests that it finds, and saves the settings that you pass. Without a terminal it asks
    nothing, and adds only what the options name.
    """
    chosen = {name: value.strip() for name, value in flags.items() if value and value.strip()}
    repo, settings = open_repository(chosen)
    uses = uses and check_uses(uses)
    asks = sys.stdin.isatty() and sys.stderr.isatty() and not as_json
    steps: list[Step] = []

    def report(*new: Step) -> None:
        steps.extend(new)
        for step in () if as_json else new:
            _print(step)

    with locked(repo):
        report(find_model(settings, insist=bool(chosen.keys() & {"url", "model"})), tests := find_tests(repo, settings))
        if asks and tests.hint and (command := _ask("The command that runs your tests, or Enter for none")):
            chosen["test_cmd"] = command
        report(*save_settings(repo, chosen, replace(settings, **chosen)))
        report(_hook(repo, hook, asks))
        report(_workflow(repo, uses, asks))
    if as_json:
        print_json({"tasks": [], "steps": [asdict(step) for step in steps]})
    else:
        click.echo("Next, write a comment such as `# TODO(bot): ...` and run `bot apply`.")


def _hook(repo: Repo, wanted: bool | None, asks: bool) -> Step:
    if has_hook(repo):
        return Step("hook", "already there")
    if wanted is None and asks:
        wanted = click.confirm("Add a hook that does staged tasks at each commit?", err=True)
    return add_hook(repo) if wanted else Step("hook", "none; `bot init --hook` adds it")


def _workflow(repo: Repo, uses: str | None, asks: bool) -> Step:
    if has_workflow(repo):
        return Step("workflow", f"{WORKFLOW} is already there, and stays as it is")
    if not uses and asks and click.confirm("Add a GitHub workflow for a self-hosted runner?", err=True):
        uses = _ask("Your copy of the bot on GitHub, as OWNER/REPO@REF")
    if uses:
        return add_workflow(repo, check_uses(uses))
    return Step("workflow", "none; `bot init --workflow OWNER/REPO@REF` adds it")


def _ask(question: str) -> str:
    return str(click.prompt(question, default="", show_default=False, err=True)).strip()


def _print(step: Step) -> None:
    margin = " " * 9
    click.echo(styled(f"{step.topic:<9}", bold=True) + wrapped(margin + printable(step.text)).lstrip())
    if step.hint:
        click.echo(wrapped(margin + printable(step.hint)))
