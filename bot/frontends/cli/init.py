"""`bot init`."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from bot.core.text import printable
from bot.frontends.options import json_option, open_repository, setting_options
from bot.frontends.output import reporting, styled, wrapped
from bot.frontends.setup.automation import WORKFLOW, add_hook, add_workflow, check_uses, has_hook, has_workflow
from bot.frontends.setup.config_file import save_settings
from bot.frontends.setup.survey import SetupStep, find_model, find_tests
from bot.git.repo import Repo
from bot.git.state import locked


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
    asks = sys.stdin.isatty() and sys.stderr.isatty() and not as_json
    with reporting(as_json=as_json) as terminal:
        steps = terminal.extra["steps"] = []
        for step in _steps(chosen, hook, uses and check_uses(uses), asks):
            steps.append(asdict(step))
            if not as_json:
                _print(step)
    if not as_json:
        click.echo("Next, write a comment such as `# TODO(bot): ...` and run `bot apply`.")


def _steps(chosen: dict[str, str], hook: bool | None, uses: str | None, asks: bool) -> Iterator[SetupStep]:
    repo, settings = open_repository(chosen)
    with locked(repo):
        yield find_model(settings, insist="url" in chosen or "model" in chosen)
        yield (tests := find_tests(repo, settings))
        if asks and tests.hint and (command := _ask("The command that runs your tests, or Enter for none")):
            chosen = chosen | {"test_cmd": command}
        yield from save_settings(repo, chosen, settings)
        yield _hook(repo, hook, asks)
        yield _workflow(repo, uses, asks)


def _hook(repo: Repo, wanted: bool | None, asks: bool) -> SetupStep:
    if has_hook(repo):
        return SetupStep("hook", "already there")
    if wanted is None and asks:
        wanted = click.confirm("Add a hook that does staged tasks at each commit?", err=True)
    return add_hook(repo) if wanted else SetupStep("hook", "none; `bot init --hook` adds it")


def _workflow(repo: Repo, uses: str | None, asks: bool) -> SetupStep:
    if has_workflow(repo):
        return SetupStep("workflow", f"{WORKFLOW} is already there, and stays as it is")
    if not uses and asks and click.confirm("Add a GitHub workflow for a self-hosted runner?", err=True):
        uses = _ask("Your copy of the bot on GitHub, as OWNER/REPO@REF")
    if uses:
        return add_workflow(repo, check_uses(uses))
    return SetupStep("workflow", "none; `bot init --workflow OWNER/REPO@REF` adds it")


def _ask(question: str) -> str:
    return str(click.prompt(question, default="", show_default=False, err=True)).strip()


def _print(step: SetupStep) -> None:
    margin = " " * 9
    click.echo(styled(f"{step.topic:<9}", bold=True) + wrapped(margin + printable(step.text)).lstrip())
    if step.hint:
        click.echo(wrapped(margin + printable(step.hint)))
