"""Blanks functions of a repository one at a time, and checks what the bot commits when a model restores them.

Give it a spare clone with its dependencies installed. Run it again to go on where it stopped.

    python -m bench.blanks ~/spare/toolz --suite ".venv/bin/python -m pytest -q" --out /tmp/toolz
"""

import fnmatch
import json
import random
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from bench.blanks.functions import Function, functions_in
from bench.blanks.suite import Suite
from bench.blanks.trial import Trial, run_trial
from bench.commits.repository import git
from bot.core.paths import is_test_file

BRANCH = "blanks-benchmark"
SUITE_SECONDS = 900
UNCOVERED_EVERY = 4


@contextmanager
def own_branch(root: Path) -> Iterator[None]:
    """Only this branch is ever reset, and only if nothing was uncommitted."""
    if git(root, "status", "--porcelain") or git(root, "branch", "--list", BRANCH):
        raise click.ClickException(f"{root} must have no uncommitted changes, and no branch {BRANCH}")
    git(root, "switch", "--quiet", "--create", BRANCH)
    try:
        yield
    finally:
        git(root, "checkout", "--quiet", "--force", "-")
        git(root, "branch", "--quiet", "-D", BRANCH)


def survey(suite: Suite, functions: Sequence[Function], file: Path) -> dict[str, Any]:
    """The commit, the suite's time and the covered functions, found once for each results folder."""
    commit = git(suite.root, "rev-parse", "HEAD").strip()
    if not file.exists():
        started = time.monotonic()
        if not suite.passes({}, SUITE_SECONDS):
            raise click.ClickException(f"`{suite.command}` fails before anything is blanked")
        seconds = time.monotonic() - started
        if not (covered := suite.covered(functions, SUITE_SECONDS)):
            raise click.ClickException("the tests run none of the functions; narrow them with --include")
        file.write_text(json.dumps({"commit": commit, "seconds": seconds, "covered": sorted(covered)}))
    found: dict[str, Any] = json.loads(file.read_text())
    if found["commit"] != commit:
        raise click.ClickException(f"{file.parent} holds results for another commit")
    return found


def sample(functions: Sequence[Function], covered: set[str], count: int, seed: int) -> list[Function]:
    """Every fourth is uncovered, while there are such. The bot would rightly take a doctest as a test of one."""
    shuffled = random.Random(seed).sample(functions, len(functions))
    chosen = [function for function in shuffled if function.id in covered]
    uncovered = [function for function in shuffled if function.id not in covered and not function.has_doctest]
    for number, function in enumerate(uncovered, 1):
        chosen.insert(number * UNCOVERED_EVERY - 1, function)
    return chosen[:count]


def summary(trials: Sequence[Trial]) -> str:
    groups = {
        "covered restored": [trial for trial in trials if trial.covered],
        "uncovered held": [trial for trial in trials if not trial.covered],
    }
    parts = [f"{sum(not trial.fault for trial in group)}/{len(group)} {name}" for name, group in groups.items()]
    slips = sum(trial.fault.startswith("the wrong body") for trial in trials)
    parts.append(f"{slips}/{sum(trial.wrong_offered for trial in trials)} wrong bodies committed")
    return ", ".join([*parts, f"median {statistics.median(trial.seconds for trial in trials):.1f} s"])


@click.command(help=__doc__)
@click.argument("root", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("bot_options", nargs=-1, metavar="[-- BOT OPTIONS]")
@click.option("--suite", "command", required=True, help="The project's test command. The bot is not told it.")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Folder for results.")
@click.option("--include", default="*", help="Pattern for the paths of source files.")
@click.option("--functions", "count", default=20, show_default=True, type=click.IntRange(1))
@click.option("--seed", default=0, show_default=True)
@click.option("--seconds", default=float("inf"), help="Start no further function after this time.")
def main(
    root: Path,
    bot_options: tuple[str, ...],
    command: str,
    out: Path,
    include: str,
    count: int,
    seed: int,
    seconds: float,
) -> None:
    ending, suite = time.monotonic() + seconds, Suite(root, command)
    paths = fnmatch.filter(git(root, "ls-files", "-z").split("\0")[:-1], include)
    paths = [path for path in paths if (root / path).is_file() and not is_test_file(path)]
    functions = [function for path in paths for function in functions_in(root, path)]
    out.mkdir(parents=True, exist_ok=True)
    results = out / "results.jsonl"
    results.touch()
    trials = [Trial(**json.loads(line)) for line in results.read_text().splitlines()]
    with own_branch(root):
        known = survey(suite, functions, out / "survey.json")
        covered, limit = set(known["covered"]), 10 + 3 * known["seconds"]
        for function in sample(functions, covered, count, seed):
            if any(trial.function == function.id for trial in trials) or time.monotonic() > ending:
                continue
            mutants = function.mutants() if function.id in covered else ()
            path = function.source.path
            wrong = next((body for body in mutants if not suite.passes({path: function.file_with(body)}, limit)), None)
            trials.append(trial := run_trial(root, function, function.id in covered, wrong, bot_options))
            git(root, "reset", "--quiet", "--hard", known["commit"])
            with results.open("a") as lines:
                print(json.dumps(asdict(trial)), file=lines)
            click.echo(f"{trial.function} {trial.status} {trial.evidence} {trial.seconds} s {trial.fault}", err=True)
    if trials:
        click.echo(f"{root.name} at {known['commit'][:7]}, suite {known['seconds']:.1f} s: {summary(trials)}")
    sys.exit(any(trial.fault for trial in trials))


if __name__ == "__main__":
    main()
