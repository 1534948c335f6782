"""Text files that keep their line ends and their byte order mark."""

from pathlib import Path

from bot.core.errors import BotError, Rejected
from bot.core.text import decode, encode
from bot.git.repo import Repo
from bot.git.state import write_whole


def read_text(file: Path) -> str:
    return decode(_bytes(file))


def write_text(repo: Repo, file: Path, text: str) -> None:
    if file.is_relative_to(repo.root) and not file.resolve().is_relative_to(repo.root):
        raise BotError(f"{file} leads out of the repository, by a symbolic link", "Edit that file yourself.")
    try:
        write_whole(repo, file.resolve(), encode(text, _bytes(file)))
    except Rejected as error:
        raise BotError(f"{file} is not UTF-8", "Convert it and run again.") from error


def _bytes(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""
