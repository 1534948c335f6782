"""Moves the branch, the index and the working tree together.

All three are worked out first and written to a journal. A process of its own then makes the few writes, so that
killing the bot does not stop them halfway. If that process dies too, the next run finishes from the journal.
"""

import json
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field

from bot.core.change import FileEdit
from bot.core.errors import BotError, RunEnded
from bot.core.text import decode
from bot.edit.replay import Conflict, replay
from bot.git.repo import GitError, Repo, nul_join, nul_split
from bot.git.state import write_whole


@dataclass(frozen=True)
class Position:
    branch: str | None
    commit: str | None

    @classmethod
    def of(cls, repo: Repo) -> "Position":
        return cls(repo.branch(), repo.head())


class BranchMoved(RunEnded):
    def __init__(self) -> None:
        super().__init__("the branch moved during the run")


@dataclass(frozen=True)
class Landing:
    # For each path, the ids of the old and the new blob; None where there is no file.
    work: dict[str, Sequence[str | None]]
    index: dict[str, Sequence[str | None]] = field(default_factory=dict)
    ref: str = ""
    parent: str = ""
    commit: str = ""
    reason: str = ""


def read_work(repo: Repo, path: str) -> bytes | None:
    file = repo.root / path
    if file.is_symlink() or file.is_dir() or not file.parent.resolve().is_relative_to(repo.root):
        raise Conflict(f"{path} is no longer an ordinary file of the repository")
    return file.read_bytes() if file.exists() else None


def plan(repo: Repo, edits: Sequence[FileEdit], *, staged: bool) -> Landing:
    """The edits on top of whatever the user has in the working tree and, if `staged`, the index. Raises `Conflict`."""
    paths = list(dict.fromkeys(edit.path for edit in edits))
    absent = {path for path in _flagged(repo, paths, "Ss") if not (repo.root / path).exists()}  # sparse checkout

    def versions(old: dict[str, bytes | None]) -> dict[str, Sequence[str | None]]:
        new = dict(old)
        for edit in (edit for edit in edits if edit.path in old):
            new[edit.path] = replay(edit, new[edit.path])
        return {path: [None if data is None else repo.store(data) for data in (old[path], new[path])] for path in old}

    work = versions({path: read_work(repo, path) for path in paths if not staged or path not in absent})
    return Landing(work, versions(repo.read_all("", paths)) if staged else {})


def land(repo: Repo, landing: Landing) -> None:
    if landing.commit:
        _wait_for_index(repo)
    write_whole(repo, repo.state / "landing.json", json.dumps(asdict(landing)).encode())
    _beyond_signals(lambda: _complete(repo, landing))


def recover(repo: Repo) -> str | None:
    """Finishes what a crash left half done, and says so."""
    journal = repo.state / "landing.json"
    if not journal.exists():
        return None
    landing = Landing(**json.loads(journal.read_bytes()))
    if landing.commit and repo.head() != landing.commit:
        journal.unlink()
        return None
    _beyond_signals(lambda: _complete(repo, landing))
    return f"finished an interrupted write of {', '.join(landing.work)}"


def _beyond_signals(step: Callable[[], None]) -> None:
    """`step` must be safe to repeat: if it fails over there, it runs again here to raise its error."""
    if (child := os.fork()) == 0:
        try:
            os.setsid()
            step()
            os._exit(0)
        finally:
            os._exit(1)
    try:
        failed = os.waitpid(child, 0)[1]
    except KeyboardInterrupt:
        os.waitpid(child, 0)
        raise
    if failed:
        step()


def _complete(repo: Repo, landing: Landing) -> None:
    journal = repo.state / "landing.json"
    if landing.commit and repo.head() != landing.commit:
        try:
            if (repo.branch() or "HEAD") != landing.ref or repo.head() != landing.parent:
                raise BranchMoved
            repo.raw("update-ref", "-m", landing.reason, landing.ref, landing.commit, landing.parent)
        except (GitError, BranchMoved):
            journal.unlink(missing_ok=True)
            raise
    for path, (old, new) in landing.work.items():
        _write_work(repo, path, old, new)
    if landing.index:
        _write_index(repo, landing)
    journal.unlink(missing_ok=True)


def _write_work(repo: Repo, path: str, old_id: str | None, new_id: str | None) -> None:
    old, new = (repo.raw("cat-file", "blob", blob) if blob else None for blob in (old_id, new_id))
    try:
        current = read_work(repo, path)
        if current != old:  # saved again since the plan was made
            before, after = (None if data is None else decode(data) for data in (old, new))
            new = replay(FileEdit(path, before, after), current)
    except Conflict:
        return  # the user's newer lines win
    if new is None:
        (repo.root / path).unlink(missing_ok=True)
    elif new != current:
        write_whole(repo, repo.root / path, new)


def _write_index(repo: Repo, landing: Landing) -> None:
    paths = list(landing.index)
    current = repo.entries("", paths)
    flags = {"--skip-worktree": _flagged(repo, paths, "Ss"), "--assume-unchanged": _flagged(repo, paths, "hs")}
    lines = []
    for path, (old, new) in landing.index.items():
        mode, blob = current.get(path, ("100644", None))
        if blob == old != new:
            lines.append(f"{mode} {new}\t{path}" if new else f"0 {'0' * len(landing.commit)}\t{path}")
    _wait_for_index(repo)
    repo.raw("update-index", "-z", "--index-info", stdin=nul_join(lines))
    for flag, flagged in flags.items():
        if flagged:
            repo.raw("update-index", flag, "--", *flagged)
    repo.raw("add", "--refresh", "--", *landing.work, accept=(0, 1, 128))


def _flagged(repo: Repo, paths: Sequence[str], tags: str) -> list[str]:
    return [entry[2:] for entry in nul_split(repo.raw("ls-files", "-v", "-z", "--", *paths)) if entry[0] in tags]


def _wait_for_index(repo: Repo) -> None:
    lock = repo.index.with_name(repo.index.name + ".lock")
    for _ in range(30):
        if not lock.exists():
            return
        time.sleep(0.1)
    raise BotError(f"{lock} exists, so another git command is at work", "When none is, remove it and run again.")
