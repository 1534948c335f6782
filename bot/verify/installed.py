"""Installed dependencies: how tests get them in the scratch checkout, and a fingerprint of them."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.verify.ignored import BY_PRODUCTS

# Where Vite, Vitest, Babel and others write inside node_modules.
TOOL_FOLDERS = (".cache", ".tmp", ".vite", ".vite-temp", ".vitest")
_TOOLCHAINS = ("node", "go", "cargo", "java", "cc")
_LEVELS = 2  # an install replaces a package's folder or the files directly in it


@contextmanager
def writable_spots(shared: Mapping[str, Path], cache: Path) -> Iterator[dict[str, Path]]:
    """Folders of the bot's own, to mount over those places. A mount needs an empty folder, which is removed again."""
    spots, made = {}, []
    for path, original in shared.items():
        for name in TOOL_FOLDERS if Path(path).name == "node_modules" else ():
            with suppress(OSError):
                (original / name).mkdir()
                made.append(original / name)
            if (original / name).is_dir() and not (original / name).is_symlink():
                spots[f"{path}/{name}"] = cache / path / name
                (cache / path / name).mkdir(parents=True, exist_ok=True)
    try:
        yield spots
    finally:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


def link_modules(original: Path, copy: Path) -> None:
    """Links node_modules package by package, so that a workspace's links lead into the scratch checkout."""
    copy.mkdir()
    for entry in original.iterdir():
        if entry.is_symlink():
            is_checked_out = os.path.lexists(os.path.normpath(copy / entry.readlink()))
            (copy / entry.name).symlink_to(entry.readlink() if is_checked_out else entry)
        elif entry.name.startswith("@") and entry.is_dir():
            link_modules(entry, copy / entry.name)
        elif entry.name not in TOOL_FOLDERS:
            (copy / entry.name).symlink_to(entry)


def fingerprint(folders: Iterable[Path], command: str, env: Mapping[str, str]) -> list[object]:
    """Changes when something is installed in some folders, or a program that a command may use is replaced."""
    names = sorted({*_TOOLCHAINS, *re.findall(r"[\w./+-]+", command)})
    programs = [Path(found) for name in names if (found := shutil.which(name, path=env.get("PATH")))]
    rustup = Path(env.get("RUSTUP_HOME") or Path.home() / ".rustup")
    places = [*programs, rustup / "settings.toml", rustup / "update-hashes", *folders]
    return [stamp for place in places for stamp in _stamps(place, _LEVELS)]


def _stamps(path: Path, levels: int) -> Iterator[tuple[str, int, int]]:
    with suppress(OSError):
        status = path.stat()
        if not path.is_dir():
            yield str(path), status.st_size, status.st_ctime_ns
            return
        yield str(path), 0, status.st_ino  # its times change with the caches in it
        for name in sorted(os.listdir(path)) if levels else ():
            if name not in TOOL_FOLDERS and not BY_PRODUCTS.fullmatch(name):
                yield from _stamps(path / name, levels - 1)
