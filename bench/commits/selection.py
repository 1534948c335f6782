"""Which tasks a run takes, and in what order."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from bench.commits.everyday import everyday_tasks
from bench.commits.humaneval import load_problems, problem_tasks
from bench.commits.judge import unfairness
from bench.commits.real import real_tasks
from bench.commits.task import MINED, Half, Kind, Task


def select_tasks(
    data: Path | None,
    clones: Path | None,
    half: Half,
    kinds: Sequence[Kind],
    match: re.Pattern[str],
    on_skip: Callable[[Task, str], None],
) -> Iterator[Task]:
    """Usable tasks, with the kinds taking turns so that any prefix is balanced. Checks them lazily."""
    problems = load_problems(data, half) if data else []

    def tasks_of(kind: Kind) -> Iterable[Task]:
        if clones and kind in MINED:
            return real_tasks(clones, half, kind)
        return everyday_tasks(half) if kind == "everyday" else problem_tasks(problems, kind)

    queues = [_usable(tasks_of(kind), match, on_skip) for kind in kinds]
    return filter(None, chain.from_iterable(zip_longest(*queues)))


def matching(tasks: Iterable[Task], match: re.Pattern[str]) -> list[Task]:
    return [task for task in tasks if match.search(task.id)]


def _usable(tasks: Iterable[Task], match: re.Pattern[str], on_skip: Callable[[Task, str], None]) -> Iterator[Task]:
    for task in matching(tasks, match):
        if reason := unfairness(task):
            on_skip(task, reason)
        else:
            yield task
