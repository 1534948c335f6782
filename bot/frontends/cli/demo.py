"""`bot demo`."""

import shlex
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from bot.core.outcome import Outcome
from bot.core.settings import Settings, load_settings
from bot.core.text import one_line
from bot.engine.delivery import Branch
from bot.engine.session import open_session
from bot.frontends.options import MODEL_SETTINGS, json_option, setting_options
from bot.frontends.output import Terminal, place_of, reporting, styled, wrapped
from bot.frontends.setup.sample import REQUEST, build_sample
from bot.git.repo import Repo
from bot.sources.comments import find_tasks
from bot.sources.dispatch import do_comments, do_request

# The user's settings for the model count. Those for tests are meant for their own projects.
_OWN_SETTINGS = (*MODEL_SETTINGS, "api_key", "edit_format", "sandbox")


@click.command(epilog="Example: bot demo --model qwen2.5-coder:3b")
@json_option
@setting_options(*MODEL_SETTINGS)
@click.option(
    "--attempts", type=click.IntRange(1), default=4, metavar="N", help="Most attempts at one task. Default: 4."
)
def demo(as_json: bool, attempts: int, **flags: Any) -> int:
    """Run on a sample repository, with a real model.

    The sample stays in a temporary folder. Exits with 0 once the model has written a commit, even if other edits were
    refused.
    """
    with reporting(as_json=as_json) as terminal:
        own = load_settings(flags, {})
        settings = replace(Settings(attempts=attempts), **{name: getattr(own, name) for name in _OWN_SETTINGS})
        folder = Path(tempfile.mkdtemp(prefix="bot-demo-"))
        try:
            repo = build_sample(folder)
            _work_through(repo, settings, terminal)
        finally:
            if not terminal.outcomes:
                shutil.rmtree(folder)
        log = repo.run("log", "--format=%h %s", "--no-show-signature").splitlines()
        terminal.extra |= {"repository": str(folder), "log": log}
    if not as_json:
        _print_ending(folder, log, terminal.outcomes)
    return int(not any(outcome.commit and outcome.usage.output_tokens for outcome in terminal.outcomes))


def _work_through(repo: Repo, settings: Settings, terminal: Terminal) -> None:
    tasks = find_tasks(repo).tasks
    terminal.note(f"a sample repository with {len(tasks)} task comments and one written request:")
    for task in tasks:
        terminal.note(f"  {place_of(task)}: {task.text.splitlines()[0]}")
    terminal.note(f'  bot apply -m "{REQUEST}"')
    with open_session(repo, settings, terminal, "demo") as session:
        branch = Branch(session.runs)
        do_comments(session, tasks, branch)
        do_request(session, REQUEST, branch)


def _print_ending(folder: Path, log: Sequence[str], outcomes: Sequence[Outcome]) -> None:
    click.echo("\n" + styled(f"$ cd {shlex.quote(str(folder))} && git log --oneline", bold=True))
    click.echo("\n".join(log))
    refused = [outcome for outcome in outcomes if not outcome.commit]
    click.echo("\n" + styled("Refused, and so not committed:" if refused else "Nothing was refused.", bold=True))
    for outcome in refused:
        count = len(outcome.attempts)
        click.echo(f"{place_of(outcome.task)}, after {count} attempt{'s' * (count != 1)}")
        click.echo(wrapped(f"  {one_line(outcome.reason, 1000)}"))
