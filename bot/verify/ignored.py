"""The user's ignored files, as tests get them: copied, and without secrets."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SMALL = (200, 5_000_000)  # files and bytes; up to this size a thing is copied even where it could be mounted
LARGEST_COPY = (20_000, 1_000_000_000)
BY_PRODUCTS = re.compile(r"__pycache__|.*\.py[co]|\.\w*_cache|\.hypothesis|\.coverage.*|\.nox|\.DS_Store")
_SECRET = re.compile(
    r"\.env(?:rc|\..*)?|.*\.(?:env|pem|key|p12|tfvars|tfstate)|\.(?:netrc|npmrc|pypirc|aws|ssh)|id_[a-z0-9]+"
    r"|\.?(?:secrets?|credentials?)(?:\.(?:json|ya?ml|toml|txt))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Ignored:
    """An outermost ignored file or folder."""

    original: Path
    installed: frozenset[Path]  # the folders of dependencies in it, or else itself if it is one
    is_small: bool
    can_be_copied: bool
    secrets: frozenset[Path]  # inside it


def survey(original: Path, readable: Collection[Path]) -> Ignored | None:
    """None for what tests do not get. `readable` has the secrets and huge things that the user lets them read."""
    if BY_PRODUCTS.fullmatch(original.name) or _is_secret(original, readable):
        return None
    if _is_installed(original):
        return Ignored(original, frozenset([original]), False, False, frozenset())
    contents, size = list(_contents(original, readable)), 0
    for path in contents:
        with suppress(OSError):
            size += path.lstat().st_size
    installed = frozenset(filter(_is_installed, filter(os.path.isdir, contents)))
    secrets = frozenset(path for path in contents if _is_secret(path, readable))
    is_small, fits = (len(contents) <= files and size <= most for files, most in (SMALL, LARGEST_COPY))
    return Ignored(original, installed, is_small and not installed, fits or original in readable, secrets)


def _is_installed(path: Path) -> bool:
    marks = (path / "pyvenv.cfg", path / "conda-meta")
    return path.name in ("node_modules", "site-packages", "vendor") or any(map(os.path.exists, marks))


def _is_secret(path: Path, readable: Collection[Path]) -> bool:
    if not _SECRET.fullmatch(path.name) or _is_installed(path):
        return False
    return not any(path.is_relative_to(allowed) or allowed.is_relative_to(path) for allowed in readable)


def _contents(original: Path, readable: Collection[Path]) -> Iterator[Path]:
    """A file, or all that is in a folder, without looking inside dependencies and secret folders."""
    if not original.is_dir():
        yield original
    for folder, folders, files in os.walk(original):
        yield from (Path(folder, name) for name in (*folders, *files))
        folders[:] = [n for n in folders if not (_is_installed(path := Path(folder, n)) or _is_secret(path, readable))]


def mirror(
    original: Path, copy: Path, secrets: Collection[Path] = (), linked: Collection[Path] = (), *, follow: bool = True
) -> None:
    """Makes `copy` equal to `original` less the secrets, and writes only what differs. `linked` is not copied."""
    is_link = original.is_symlink() and not follow
    if is_link or original in linked:
        remove(copy)
        copy.symlink_to(original.readlink() if is_link else original)
    elif original.is_dir():
        if copy.is_symlink() or not copy.is_dir():
            remove(copy)
            copy.mkdir()
        names = {entry.name for entry in original.iterdir() if entry not in secrets} - {"__pycache__"}
        names = set() if original.name == "site-packages" or "conda-meta" in names else names
        for stale in set(os.listdir(copy)) - names:
            remove(copy / stale)
        for name in names:
            with suppress(OSError):  # unreadable, or deleted meanwhile
                mirror(original / name, copy / name, secrets, linked, follow=False)
        if original.name == "site-packages":  # Python finds the packages where they are, and installs new ones here
            (copy / "bot.pth").write_text(f"import site; site.addsitedir({str(original)!a})\n")
    elif original.is_file() and (not os.path.lexists(copy) or _stamp(copy.lstat()) != _stamp(original.stat())):
        remove(copy)
        shutil.copy2(original, copy)


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_mode, status.st_size, status.st_mtime_ns


def remove(path: Path) -> None:
    """Removes a file, a link or a whole folder, if it is there."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():  # tests leave read-only folders
        subprocess.run(["chmod", "-R", "u+rwX", str(path)], capture_output=True)
        shutil.rmtree(path, ignore_errors=True)
