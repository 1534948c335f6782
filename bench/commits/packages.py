"""npm packages for task repositories, installed once into the user's cache folder."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

MODULES = "node_modules"
INSTALL = ("npm", "install", "--prefix=.", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")


def provide_packages(folder: Path, packages: Sequence[str]) -> None:
    """Give the folder a real node_modules, as `npm install` would, unless it has or needs none."""
    if packages and not (folder / MODULES).exists():
        shutil.copytree(_installed(packages), folder / MODULES, symlinks=True, copy_function=_link_or_copy)


def _installed(packages: Sequence[str]) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "bot-bench", "+".join(packages))
    if not (cache / MODULES).exists():
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as staging:  # so that an interrupted install leaves nothing
            subprocess.run([*INSTALL, *packages], cwd=staging, stdout=subprocess.DEVNULL, check=True)
            Path(staging, MODULES).rename(cache / MODULES)
    return cache / MODULES


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # another file system
        shutil.copy2(source, target)
