"""A task as a git repository."""

import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from bench.commits.packages import provide_packages
from bench.commits.processes import Exit, environment, run_limited
from bench.commits.task import Task
from bot.git.repo import Repo

SUITE_SECONDS = 40


def git(repo: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=repo, env=environment(), text=True)


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


@contextmanager
def spare_clone(root: Path) -> Iterator[Repo]:
    """The clone is moved through its history, and put back at the end."""
    if git(root, "status", "--porcelain", "--untracked-files=no"):
        raise click.UsageError(f"{root} has uncommitted changes; use a spare clone.")
    start = git(root, "rev-parse", "HEAD").strip()
    try:
        yield Repo(root)
    finally:
        git(root, "checkout", "--quiet", "--force", "--detach", start)


@contextmanager
def task_repository(task: Task) -> Iterator[Path]:
    """A real commit's task is set up in its clone, since the dependencies there are installed for that path."""
    if not task.origin:
        with TemporaryDirectory() as folder:
            _create(Path(folder), task)
            yield Path(folder)
        return
    clone, commit = task.origin.clone, task.origin.commit
    with spare_clone(clone) as repo:
        shutil.rmtree(repo.state, ignore_errors=True)
        git(clone, "checkout", "--quiet", "--detach", commit if task.kind == "real" else f"{commit}^")
        git(clone, "reset", "--quiet", "--soft", f"{commit}^")
        write_files(clone, {task.path: task.source})
        commit_all(clone, "Start")
        yield clone


def _create(repo: Path, task: Task) -> None:
    write_files(repo, {**task.files, ".gitignore": task.language.ignored})
    provide_packages(repo, task.language.packages)
    git(repo, "init", "--quiet", "--initial-branch=main")
    git(repo, "config", "user.name", "Benchmark")
    git(repo, "config", "user.email", "benchmark@example.com")
    git(repo, "config", "commit.gpgsign", "false")
    git(repo, "add", "--all")
    commit_all(repo, "Start")


def commit_all(repo: Path, message: str) -> None:
    git(repo, "commit", "--quiet", "--all", "--allow-empty", "--message", message)


def run_tests(folder: Path, task: Task) -> Exit:
    if task.origin:
        return run_suite(folder, task.origin.test_command)
    provide_packages(folder, task.language.packages)
    return run_limited(task.language.test_command, folder, task.language.test_seconds)


def run_suite(clone: Path, command: str) -> Exit:
    return run_limited(["sh", "-c", f'PATH="$PWD/node_modules/.bin:$PATH"; {command}'], clone, SUITE_SECONDS)
