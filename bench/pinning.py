"""Tests written for real functions that no test runs: `python -m bench.pinning`."""

import json
import random
import subprocess
from pathlib import Path

import click

from bench.commits.repository import git, spare_clone
from bot.core.paths import is_test_file
from bot.index.definitions import Index


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("root", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("path")
@click.argument("tests")
@click.option("--count", default=5, help="How many functions to take.")
@click.option("--bot", default="bot", help="The command to measure.")
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(root: Path, path: str, tests: str, count: int, bot: str, options: tuple[str, ...]) -> None:
    """In ROOT, a spare clone, ask for tests of random public functions of the file PATH. OPTIONS go to the bot.

    All test files but those that the pathspec TESTS matches are removed first. They must not run PATH.
    """
    with spare_clone(root) as repo:
        git(root, "checkout", "--quiet", "--detach")
        kept = git(root, "ls-files", tests).splitlines()
        others = [
            file for file in repo.files() if is_test_file(file) and "test" in Path(file).name and file not in kept
        ]
        git(
            root,
            "rm",
            "--quiet",
            "--",
            *(file for file in others if "conftest" not in file and not file.endswith(".ini")),
        )
        git(root, "commit", "--quiet", "--message", "Remove tests")
        index = Index(repo, repo.tree("HEAD"))
        functions = [d for d in index.in_file(path) if d.kind == "function" and not d.owner and d.name[0] != "_"]
        names = sorted({function.name for function in functions})
        for name in random.Random(0).sample(names, min(count, len(names))):
            command = [bot, "apply", "--json", "-m", f"write tests for the function {name} in {path}", *options]
            answer = json.loads(subprocess.run(command, cwd=root, capture_output=True).stdout)
            task = next(iter(answer["tasks"]), None) or {"status": "error", "reason": answer["error"]["message"]}
            click.echo(f"{name}: {task['status']}, {task['reason']}")
        click.echo(f"Read up to {repo.resolve('HEAD')[:8]}.")


if __name__ == "__main__":
    main()
