"""The bot's folder under the git directory: its format, its lock, and whole-file writes."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from bot.core.errors import BotError
from bot.git.repo import Repo

FORMAT = 1


def check_format(repo: Repo) -> None:
    file = repo.state / "format"
    if file.exists() and (found := file.read_text().strip()) != str(FORMAT):
        raise BotError(f"{repo.state} has format {found}, and this bot reads format {FORMAT}", "Upgrade the bot.")


@contextmanager
def locked(repo: Repo) -> Iterator[None]:
    """One bot at a time in a working tree. The system frees the lock when its holder dies."""
    repo.state.mkdir(exist_ok=True)
    lock = filelock.FileLock(repo.state / "lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout as error:
        raise BotError("another bot is at work in this repository", "Wait for it, then run again.") from error
    try:
        check_format(repo)
        shutil.rmtree(repo.state / "tmp", ignore_errors=True)
        if not (repo.state / "format").exists():
            write_whole(repo, repo.state / "format", f"{FORMAT}\n".encode())
        yield
    finally:
        lock.release()


@contextmanager
def temporary_folder(repo: Repo) -> Iterator[Path]:
    """The next run removes what a killed one leaves here."""
    (repo.state / "tmp").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=repo.state / "tmp", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def write_whole(repo: Repo, file: Path, data: bytes) -> None:
    """Replaces a file in one step, so that a crash or a full disk leaves the old content or the new."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with temporary_folder(repo) as folder:
        same_disk = folder.stat().st_dev == file.parent.stat().st_dev
        draft = folder / "draft" if same_disk else file.with_name(f".{file.name}.bot-draft")
        try:
            with draft.open("wb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            if file.exists():
                with suppress(PermissionError):
                    os.chown(draft, file.stat().st_uid, file.stat().st_gid)
                shutil.copymode(file, draft)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
