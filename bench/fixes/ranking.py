"""Where the ranking puts the function that a real bug fix changed: `python -m bench.fixes.ranking`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from bench.commits.repository import git, spare_clone
from bench.mined import FIXES_A_BUG, SmallCommit, small_commits, test_runs
from bot.core.errors import BotError
from bot.core.progress import Progress
from bot.git.repo import Repo
from bot.git.trees import snapshot
from bot.index.definitions import Index
from bot.sources.failures.causes import Cause, find_causes
from bot.verify.runs import Checks

SCENES = ("an old bug", "a fresh regression")
MOST_TRIED = 14  # commits of a project


@click.command()
@click.argument("roots", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--each", default=6, help="Most commits from one project.")
def main(roots: tuple[Path, ...], each: int) -> None:
    """Revert bug fixes in ROOTS, spare clones with their dependencies installed, and keep the fixes' tests."""
    places: list[list[int]] = []
    for root in roots:
        with spare_clone(root) as repo:
            for commit, scenes in _reverted(repo, each):
                places.append([_place(cause, commit) for cause in scenes])
                click.echo(f"{root.name} {commit.id[:8]} {commit.key}: {places[-1]}")
    for scene, found in zip(SCENES, zip(*places, strict=True), strict=True):
        first, three = (sum(0 < place <= most for place in found) for most in (1, 3))
        click.echo(f"{scene}: of {len(found)}, {first} first and {three} in the top three")


def _reverted(repo: Repo, most: int) -> Iterator[tuple[SmallCommit, list[Cause]]]:
    fixes = (commit for commit in small_commits(repo) if FIXES_A_BUG.search(commit.subject))
    for commit, _ in zip(fixes, range(MOST_TRIED), strict=False):
        with suppress(BotError):
            if most and (scenes := _causes(repo, commit)):
                most -= 1
                yield commit, scenes


def _causes(repo: Repo, commit: SmallCommit) -> list[Cause]:
    """The files are the same in both scenes. In the first, the history is the real one, up to the fix's parent."""
    git(repo.root, "checkout", "--quiet", "--force", "--detach", commit.id)
    runs, causes = test_runs(repo), []
    if not (suite := runs.project.suite(commit.path)):
        return []
    fixed = runs.baseline(Checks((suite,)), snapshot(repo))
    git(repo.root, "checkout", "--quiet", f"{commit.id}^", "--", commit.path)
    index = Index(repo, snapshot(repo))
    for head in (f"{commit.id}^", commit.id):
        git(repo.root, "reset", "--quiet", "--soft", head)
        causes += find_causes(runs, suite, index, Progress(), lambda report: [*filter(fixed.passed, report.red)])[:1]
    return causes


def _place(cause: Cause, commit: SmallCommit) -> int:
    """From 1, or 0 if the function is not ranked at all."""
    functions = [suspect.function and (suspect.path, suspect.function.key) for suspect in cause.suspects]
    return functions.index((commit.path, commit.key)) + 1 if (commit.path, commit.key) in functions else 0


if __name__ == "__main__":
    main()
