"""The command line: `python -m bench.commits`."""

import os
import re
import shlex
import shutil
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from bench.commits.contestants.aider import run_aider
from bench.commits.contestants.bot import run_bot
from bench.commits.contestants.entry import Contestant, CouldNotRun
from bench.commits.contestants.plain import run_plain
from bench.commits.everyday import everyday_tasks
from bench.commits.judge import unfairness
from bench.commits.languages import PYTHON
from bench.commits.processes import environment
from bench.commits.report import render_report
from bench.commits.results import append_result, load_results
from bench.commits.runner import Conditions, run_task
from bench.commits.selection import matching, select_tasks
from bench.commits.task import HALVES, KINDS, MINED, Half, Kind, Task

FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@dataclass(frozen=True)
class Options:
    out: Path | None
    data: Path | None
    clones: Path | None
    half: Half
    kinds: Sequence[Kind]
    contestants: Sequence[str]
    match: re.Pattern[str]
    limit: int | None
    time_limit: float
    url: str
    model: str
    context_tokens: int
    replay: Path | None
    bot: str
    bot_args: str
    bot_label: str
    aider: str
    self_check: bool


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise click.BadParameter(str(error)) from error


@click.command(context_settings={"show_default": True})
@click.option("--out", type=FOLDER, help="Results folder. Tasks already finished there are skipped.")
@click.option("--data", type=FILE, help="HumanEvalPack file of Python problems, for stubs and bugs.")
@click.option("--clones", type=FOLDER, help="Spare clones of the projects in projects.toml, for real commits.")
@click.option("--half", type=click.Choice(HALVES), default="report")
@click.option("-k", "--kind", "kinds", type=click.Choice(KINDS), multiple=True, default=KINDS)
@click.option("-c", "--contestant", "contestants", type=click.Choice(["bot", "plain", "aider"]), multiple=True)
@click.option("--match", type=_pattern, default="", metavar="REGEX", help="Take only tasks with this in their id.")
@click.option("--limit", type=click.IntRange(min=1), help="Take only the first tasks.")
@click.option("--time-limit", default=600.0, help="Seconds for each task.")
@click.option("--url", default="http://127.0.0.1:11434", help="Ollama, or an OpenAI-compatible URL in /v1.")
@click.option("--model", default="smol")
@click.option("--context-tokens", default=8192, help="The model's window, for aider.")
@click.option("--replay", type=FOLDER, help="Answer identical requests from this earlier results folder.")
@click.option("--bot", default="bot", help="The bot's executable.")
@click.option("--bot-args", default="", help="Further arguments for `bot apply`.")
@click.option("--bot-label", default="bot", help="The bot's name in the results, to compare variants.")
@click.option("--aider", default="aider", help="aider's executable.")
@click.option("--self-check", is_flag=True, help="Only check the everyday tasks: both halves, unless --half is given.")
def main(**values: Any) -> None:
    """Run the contestants, if any are named, then print the report of the results folder."""
    options = Options(**values)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the contestant stops with us
    if options.self_check:
        both = click.get_current_context().get_parameter_source("half") is ParameterSource.DEFAULT
        _self_check(HALVES if both else [options.half], options.match)
        return
    if options.out is None:
        raise click.UsageError("Missing option '--out'.")
    not_run = _run(options, options.out) if options.contestants else 0
    results = load_results(options.out)
    if not results:
        raise click.ClickException(f"No results in {options.out}.")
    click.echo(render_report(results))
    if not_run:
        raise click.ClickException(f"{not_run} could not run; repeat the command to try them again.")


def _run(options: Options, out: Path) -> int:
    """Run what is unfinished, and return how many of those could not run."""
    if options.data is None and {"stub", "bug"} & set(options.kinds):
        raise click.UsageError("Stubs and bugs need --data.")
    if options.clones is None and set(MINED) & set(options.kinds):
        raise click.UsageError("Real commits need --clones.")
    earlier = load_results(out)
    if any(result.model != options.model for result in earlier):
        raise click.UsageError(f"{out} holds results of another model; choose another --out.")
    finished = {(result.contestant, result.task) for result in earlier}
    contestants = _contestants(options)
    conditions = Conditions(options.url, options.model, options.context_tokens, options.time_limit, out, options.replay)
    tasks = select_tasks(options.data, options.clones, options.half, options.kinds, options.match, _say_unusable)
    not_run = 0
    for task, name in product(islice(tasks, options.limit), contestants):  # side by side, since speed drifts
        if (name, task.id) in finished:
            continue
        if name == "aider" and task.language is not PYTHON:
            click.echo(f"{name} {task.id}: skipped, since {name} takes only Python tasks", err=True)
            continue
        try:
            result = run_task(name, contestants[name], task, conditions)
        except CouldNotRun as error:
            not_run += 1
            click.echo(f"{name} {task.id}: could not run: {error}", err=True)
        else:
            append_result(out, result)
            click.echo(f"{name} {task.id}: {result.verdict} in {result.seconds:.0f} s", err=True)
    return not_run


def _contestants(options: Options) -> Mapping[str, Contestant]:
    chosen: dict[str, Contestant] = {}
    for name in options.contestants:
        if name == "bot":
            chosen[options.bot_label] = partial(run_bot, _find(options.bot), shlex.split(options.bot_args))
        else:
            chosen[name] = partial(run_aider, _find(options.aider)) if name == "aider" else run_plain
    return chosen


def _find(program: str) -> str:
    if path := shutil.which(program, path=environment()["PATH"]):
        return os.path.abspath(path)
    raise click.UsageError(f"Cannot find the program {program}.")


def _say_unusable(task: Task, reason: str) -> None:
    click.echo(f"{task.id} is unusable: {reason}", err=True)


def _self_check(halves: Sequence[Half], match: re.Pattern[str]) -> None:
    tasks = matching((task for half in halves for task in everyday_tasks(half)), match)
    if not tasks:
        raise click.UsageError("No everyday task matches.")
    faults = [f"{task.id}: {reason}" for task in tasks if (reason := unfairness(task))]
    if faults:
        raise click.ClickException("\n".join(faults))
    click.echo(f"{len(tasks)} everyday tasks: suite green, hidden tests fail before and pass with the reference.")


if __name__ == "__main__":
    main()
