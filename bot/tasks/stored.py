"""The tasks in files as git has stored them, whatever the working tree holds."""

from collections.abc import Sequence

from bot.git.repo import Repo
from bot.tasks.find import own_files, tasks_of
from bot.tasks.task import Task


def stored_tasks(repo: Repo, tree: str, paths: Sequence[str]) -> list[Task]:
    """An empty `tree` means the index."""
    own = own_files(repo, paths)
    files = repo.read_all(tree, own) if own else {}
    return tasks_of((path, data) for path, data in files.items() if data)


def addressed_tasks(repo: Repo, tree: str, paths: Sequence[str]) -> list[Task]:
    return [task for task in stored_tasks(repo, tree, paths) if task.addressed]
