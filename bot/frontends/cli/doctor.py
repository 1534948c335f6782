"""`bot doctor`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from bot.core.errors import BotError
from bot.core.settings import load_settings, repository_files
from bot.core.text import printable
from bot.frontends.doctor.diagnosis import Diagnosis
from bot.frontends.doctor.setup import check_git, check_sandbox, check_tests
from bot.frontends.doctor.trials import Trials
from bot.frontends.options import MODEL_SETTINGS, TEST_SETTINGS, json_option, setting_options
from bot.frontends.output import Terminal, print_json, styled, wrapped
from bot.git.repo import Repo
from bot.model.client import Model
from bot.sources.requests.roles import adviser_for

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command(epilog="Example: bot doctor --model qwen2.5-coder:3b")
@json_option
@setting_options(*MODEL_SETTINGS, "edit_format", *TEST_SETTINGS)
def doctor(as_json: bool, **flags: Any) -> int:
    """Check git, tests, sandbox and server, and measure the model."""
    terminal, diagnoses = Terminal(), []
    try:
        for diagnosis in _examine(flags, terminal):
            terminal.pause()
            diagnoses.append(diagnosis)
            if not as_json:
                lead = styled(f"{diagnosis.status:<8}", _COLOURS[diagnosis.status], bold=True) + f"{diagnosis.topic:<9}"
                click.echo(lead + wrapped(" " * 17 + printable(diagnosis.text)).lstrip())
    finally:
        terminal.pause()
    advice = list(dict.fromkeys(diagnosis.advice for diagnosis in diagnoses if diagnosis.advice))
    if as_json:
        print_json({"tasks": [], "checks": [asdict(diagnosis) for diagnosis in diagnoses]})
    elif advice:
        click.echo("\nWhat to change:\n" + wrapped("\n".join(f"- {printable(line)}" for line in advice)))
    else:
        click.echo("\nNothing to change.")
    return int(any(diagnosis.status == "failed" for diagnosis in diagnoses))


def _examine(flags: dict[str, Any], terminal: Terminal) -> Iterator[Diagnosis]:
    """Runs every check. An error in one becomes its finding, and the others still run."""
    repo = None
    try:
        repo = Repo()
        yield check_git(repo)
    except BotError as error:
        yield Diagnosis.of_error("git", error)
    settings = load_settings(flags, repository_files(repo.root) if repo else {})
    yield (sandbox := check_sandbox(settings))
    if repo and sandbox.status != "failed":
        yield from check_tests(repo, settings, terminal)
    coder = Model(settings, progress=terminal)
    planner = adviser_for(settings, coder, terminal).model
    yield from _try_model(coder, terminal, code=True, plans=planner is coder)
    if planner is not coder:
        yield from _try_model(planner, terminal, code=False, plans=True)


def _try_model(model: Model, terminal: Terminal, *, code: bool, plans: bool) -> Iterator[Diagnosis]:
    try:
        terminal.status("loading the model")
        _ = model.capacity
    except BotError as error:
        yield Diagnosis.of_error("server", error)
        return
    role = "" if code and plans else ", for code" if code else ", for plans and questions"
    yield Diagnosis("server", "ok", f"{model.info.name} at {model.info.place}{role}")
    yield from Trials(model, terminal).run(code=code, plans=plans)
