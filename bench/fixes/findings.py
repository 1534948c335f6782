"""Findings that `bot fix` clears, beside the tools' own `--fix`: `python -m bench.fixes.findings`."""

import json
import re
import subprocess
import time
from pathlib import Path

import click

from bench.commits.repository import git, spare_clone
from bench.mined import test_runs
from bot.core.paths import is_below
from bot.git.repo import Repo
from bot.git.trees import snapshot
from bot.verify.inspection import Inspector
from bot.verify.runs import Checks

SAFE_FIXES = {"ruff": ".venv/bin/ruff check --quiet --fix", "eslint": "node_modules/.bin/eslint --fix"}
_SILENCER = re.compile(r"noqa|type: ignore|eslint-disable|@ts-|\b[Aa]ny\b(?!\()")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("root", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("path")
@click.option("--bot", default="bot", help="The command to measure.")
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(root: Path, path: str, bot: str, options: tuple[str, ...]) -> None:
    """Clear the findings below PATH in ROOT, a spare clone with its stricter rules committed. OPTIONS go to the bot."""
    with spare_clone(root) as repo:
        start = repo.resolve("HEAD")
        git(root, "checkout", "--quiet", "--detach")
        tools, count, seconds = _state(repo, path)
        click.echo(f"{root.name}: {count} findings; the suite and the tools take {seconds:.1f} s")
        for tool in tools & SAFE_FIXES.keys():
            subprocess.run([*SAFE_FIXES[tool].split(), path], cwd=root, capture_output=True)
        click.echo(f"the tools' safe fixes clear {count - _state(repo, path)[1]}")
        git(root, "checkout", "--quiet", "--force", start)
        began = time.monotonic()
        ran = subprocess.run(
            [bot, "fix", "--json", "--only", "findings", path, *options], cwd=root, stdout=subprocess.PIPE
        )
        seconds, tasks = time.monotonic() - began, json.loads(ran.stdout)["tasks"]
        commits = len({task["commit"] for task in tasks if task["status"] == "committed"})
        held = sum(task["status"] == "held" for task in tasks)
        click.echo(f"the bot clears {count - _state(repo, path)[1]} in {commits} commits and {seconds:.0f} s")
        diff = git(root, "diff", start, "HEAD").splitlines()
        silencers = sum({"+": 1, "-": -1}.get(line[:1], 0) * len(_SILENCER.findall(line)) for line in diff)
        click.echo(
            f"{held} fixes are held, and {silencers} silencers added. Read {start[:8]}..{repo.resolve('HEAD')[:8]}."
        )


def _state(repo: Repo, path: str) -> tuple[set[str], int, float]:
    """The tools, their findings, and the seconds for a run of them and of the tests, which must pass."""
    runs, tree = test_runs(repo), snapshot(repo)
    inspector = Inspector(runs, ())
    checks = inspector.checks(runs.project.files_below([path]))
    count = sum(is_below(finding.path, [path]) for finding in inspector.findings(checks, tree))
    tools = runs.seconds
    report = runs.baseline(Checks(tuple(runs.project.suites_below([path]))), tree)
    if report.red:
        click.echo(f"{len(report.red)} tests fail")
    return {check.checker.name for check in checks}, count, tools + report.seconds


if __name__ == "__main__":
    main()
