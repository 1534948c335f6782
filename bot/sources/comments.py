"""The task comments of a repository, in the working tree or as git has stored them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bot.core.errors import BotError
from bot.core.task import Place, Task
from bot.core.text import decode
from bot.git.repo import Repo
from bot.index.files import MAX_FILE_BYTES, own_files, source_in
from bot.index.locate import locate, task_comments
from bot.index.markers import ANY_GREP
from bot.index.target import is_stub
from bot.languages.registry import parse
from bot.sources.goals import with_goal

BATCH = 250  # files; with more than two batches, several processes pay for their start
MAX_WORKERS = 3  # each takes about 35 MB
_GENERATED = re.compile(
    rb"^\W*(?:@generated|(?:this (?:file|code) (?:is|was) |code )?(?:auto(?:matically)?[- ]?)?generated\b"
    rb"(?: by| from| file| code|\W*$)|.*generated.*do not edit|do not edit\b.*generated)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Found:
    tasks: list[Task]  # addressed ones first
    skipped: list[str]  # files that could not be read, each with the reason


def find_tasks(repo: Repo, places: Sequence[str] = (), since: str | None = None) -> Found:
    """The tasks in the working tree: all, those at `PATH[:LINE]` places, or those added since a revision."""
    wanted = [read_place(repo, place) for place in places]
    paths = repo.grep(ANY_GREP, [place.path for place in wanted])
    named = [place.path for place in wanted if (repo.root / place.path).is_file()]
    skipped = [f"{path} {reason}" for path in named if (reason := _why_skipped(repo, path))]
    files = []
    for path in own_files(repo, paths):
        if (repo.root / path).stat().st_size > MAX_FILE_BYTES:
            skipped.append(f"{path} is over {MAX_FILE_BYTES // 1_000_000} MB")
        else:
            files.append(path)
    tasks = _tasks_on_disk(repo.root, files)
    if wanted:
        tasks = [task for task in tasks if any(_is_at(repo, task, place.path, place.line) for place in wanted)]
    if since:
        tasks = added_since(repo, tasks, repo.resolve(since))
    return Found(tasks, skipped)


def _why_skipped(repo: Repo, path: str) -> str | None:
    if not repo.raw("ls-files", "--cached", "--others", "--exclude-standard", "--", path):
        return "is ignored by git"
    if path.lower().endswith(".ipynb"):
        return "is a notebook, and the bot does not read the comments in its cells"
    if not own_files(repo, [path]):
        return "counts as data, vendored or generated, by its path or by .gitattributes"
    with (repo.root / path).open("rb") as stream:
        return "says that it is generated" if _is_generated(stream.read(1000)) else None


def _is_generated(data: bytes) -> bool:
    return bool(_GENERATED.search(b"\n".join(data[:1000].splitlines()[:5])))


def _tasks_on_disk(root: Path, paths: list[str]) -> list[Task]:
    if len(paths) <= 2 * BATCH:
        return tasks_of((path, (root / path).read_bytes()) for path in paths)
    from concurrent.futures import ProcessPoolExecutor  # slow to import
    from multiprocessing import get_context

    batches = [paths[start : start + BATCH] for start in range(0, len(paths), BATCH)]
    # Parsing holds the interpreter's lock, so threads would not help.
    with ProcessPoolExecutor(min(MAX_WORKERS, os.cpu_count() or 1), get_context("spawn")) as pool:
        tasks = [task for batch in pool.map(partial(_tasks_on_disk, root), batches) for task in batch]
    return sorted(tasks, key=lambda task: not task.addressed)


def tasks_of(files: Iterable[tuple[str, bytes]]) -> list[Task]:
    """The tasks in some files' contents, addressed ones first."""
    return sorted(_read(files), key=lambda task: not task.addressed)


def _read(files: Iterable[tuple[str, bytes]]) -> Iterator[Task]:
    for path, data in files:
        if len(data) <= MAX_FILE_BYTES and not _is_generated(data):
            yield from tasks_in(path, decode(data))


def tasks_in(path: str, text: str) -> list[Task]:
    source, tasks = parse(path, text), []
    for comment in task_comments(source):
        remark, symbol = comment.remark, comment.symbol
        name = symbol.qualified if symbol else None
        task = Task(comment.id, path, remark.lines[0].row + 1, name, remark.text, remark.addressed, remark.question)
        tasks.append(with_goal(task, is_stub=bool(symbol and is_stub(source, symbol))))
    return tasks


def added_since(repo: Repo, tasks: list[Task], commit: str) -> list[Task]:
    paths = {task.path for task in tasks}
    old = {alias for path in paths for old in task_comments(source_in(repo, commit, path)) for alias in old.aliases}
    return [task for task in tasks if task.id not in old]


def read_place(repo: Repo, place: str) -> Place:
    """Reads `PATH[:LINE]` as typed in the current folder."""
    name, _, line = place.rpartition(":")
    if not name or not line.isdecimal() or os.path.lexists(place):
        name, line = place, ""
    file = Path(name).resolve()
    if not file.exists():
        raise BotError(f"{name} does not exist", "`bot list` shows where the tasks are.")
    if not file.is_relative_to(repo.root):
        raise BotError(f"{name} is outside the repository at {repo.root}", "Run the bot in its repository.")
    if file.is_file():
        with file.open("rb") as stream:
            if b"\0" in stream.read(8000):
                raise BotError(f"{name} is binary or UTF-16", "If it is source code, save it as UTF-8.")
    return Place(file.relative_to(repo.root).as_posix(), int(line) if line else None)


def _is_at(repo: Repo, task: Task, path: str, line: int | None) -> bool:
    """Whether a place selects a task. A line selects the task whose comment or target covers it."""
    if line is None:
        return Path(task.path).is_relative_to(path)
    if task.path != path:
        return False
    text = decode((repo.root / path).read_bytes())
    commented = [t.id for t in tasks_in(path, text) if t.line <= line <= t.line + t.text.count("\n")]
    if commented:
        return task.id in commented
    target = locate(path, text, task.id)
    symbol = target and target.symbol and parse(path, text).symbols[target.symbol.key]
    return bool(symbol and symbol.start < line <= symbol.end)


def stored_tasks(repo: Repo, tree: str, paths: Sequence[str]) -> list[Task]:
    """An empty `tree` means the index."""
    own = own_files(repo, paths)
    files = repo.read_all(tree, own) if own else {}
    return tasks_of((path, data) for path, data in files.items() if data)


def addressed_tasks(repo: Repo, tree: str, paths: Sequence[str]) -> list[Task]:
    return [task for task in stored_tasks(repo, tree, paths) if task.addressed]
