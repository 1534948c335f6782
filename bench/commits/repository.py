"""A task as a git repository."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from bench.commits.languages import Language
from bench.commits.packages import provide_packages
from bench.commits.processes import Exit, environment, run_limited
from bench.commits.task import Task


def git(repo: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=repo, env=environment(), text=True)


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def create_repository(repo: Path, task: Task) -> None:
    write_files(repo, {**task.files, ".gitignore": task.language.ignored})
    provide_packages(repo, task.language.packages)
    git(repo, "init", "--quiet", "--initial-branch=main")
    git(repo, "config", "user.name", "Benchmark")
    git(repo, "config", "user.email", "benchmark@example.com")
    git(repo, "config", "commit.gpgsign", "false")
    commit_all(repo, "Start")


def commit_all(repo: Path, message: str) -> None:
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "--allow-empty", "--message", message)


def new_commits(repo: Path) -> int:
    return int(git(repo, "rev-list", "--count", "HEAD")) - 1


def run_tests(folder: Path, language: Language) -> Exit:
    provide_packages(folder, language.packages)
    return run_limited(language.test_command, folder, language.test_seconds)
