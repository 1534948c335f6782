"""`bot doctor`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from bot.cli.options import MODEL_SETTINGS, TEST_SETTINGS, json_option, setting_options
from bot.cli.output import Terminal, print_json, styled, wrapped
from bot.config import Settings, load_settings, repository_files
from bot.doctor.finding import Finding
from bot.doctor.setup import check_git, check_sandbox, check_tests
from bot.doctor.trials import Trials
from bot.errors import BotError
from bot.git.repo import Repo
from bot.model.client import Model
from bot.requests.roles import adviser_for
from bot.text import printable

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command(epilog="Example: bot doctor --model qwen2.5-coder:3b")
@json_option
@setting_options(*MODEL_SETTINGS, "edit_format", *TEST_SETTINGS)
def doctor(as_json: bool, **flags: Any) -> int:
    """Check git, tests, sandbox and server, and measure the model."""
    terminal, findings = Terminal(), []
    try:
        for finding in _examine(flags, terminal):
            terminal.pause()
            findings.append(finding)
            if not as_json:
                lead = styled(f"{finding.status:<8}", _COLOURS[finding.status], bold=True) + f"{finding.topic:<8}"
                click.echo(lead + wrapped(" " * 16 + printable(finding.text)).lstrip())
    finally:
        terminal.pause()
    advice = list(dict.fromkeys(finding.advice for finding in findings if finding.advice))
    if as_json:
        print_json({"tasks": [], "checks": [asdict(finding) for finding in findings]})
    elif advice:
        click.echo("\nWhat to change:\n" + wrapped("\n".join(f"- {printable(line)}" for line in advice)))
    else:
        click.echo("\nNothing to change.")
    return int(any(finding.status == "failed" for finding in findings))


def _examine(flags: dict[str, Any], terminal: Terminal) -> Iterator[Finding]:
    """A check that fails does not keep the others from running."""
    repo = None
    try:
        repo = Repo()
        yield check_git(repo)
    except BotError as error:
        yield Finding.of_error("git", error)
    settings = load_settings(flags, repository_files(repo.root) if repo else {})
    yield (sandbox := check_sandbox(settings))
    if repo and sandbox.status != "failed":
        yield from check_tests(repo, settings, terminal)
    coder = Model(settings, progress=terminal)
    planner = adviser_for(settings, coder, terminal).model
    yield from _try_model(coder, settings, terminal, code=True, plans=planner is coder)
    if planner is not coder:
        yield from _try_model(planner, settings, terminal, code=False, plans=True)


def _try_model(model: Model, settings: Settings, terminal: Terminal, *, code: bool, plans: bool) -> Iterator[Finding]:
    try:
        terminal.status("loading the model")
        model.server.load()
    except BotError as error:
        yield Finding.of_error("server", error)
        return
    role = "" if code and plans else ", for code" if code else ", for plans and questions"
    yield Finding("server", "ok", f"{model.info.name} at {model.info.place}{role}")
    yield from Trials(model, settings, terminal).run(code=code, plans=plans)
