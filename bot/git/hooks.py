"""Where hooks are kept, besides git's folder for them."""

import os
from pathlib import Path

from bot.core.settings import cache_folder
from bot.git.repo import Repo, nul_split


def configured_hooks(repo: Repo, event: str) -> list[str]:
    """The commands that git's configuration has for an event. A git that does not run those lists none."""
    names = nul_split(repo.raw("-c", "help.autocorrect=never", "hook", "list", "-z", event, accept=(0, 1, 129)))
    return list(filter(None, (repo.optional("config", f"hook.{name}.command") for name in names if "\n" not in name)))


def hook_stores() -> dict[str, Path]:
    """Where pre-commit and prek keep installed hooks and stashed work, by the variable that moves each folder."""
    names = {"PRE_COMMIT_HOME": "pre-commit", "PREK_HOME": "prek"}
    stores = {key: Path(os.environ.get(key) or cache_folder().with_name(name)) for key, name in names.items()}
    return {variable: store for variable, store in stores.items() if store.is_dir()}
