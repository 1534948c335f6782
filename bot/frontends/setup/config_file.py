"""Writes settings into TOML files, and keeps everything else in them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from bot.core.settings import Settings, load_settings, repository_files, user_config_path
from bot.frontends.setup.files import read_text, write_text
from bot.frontends.setup.survey import SetupStep
from bot.git.repo import Repo
from bot.model.choice import is_cloud
from bot.model.discover import normal_url
from bot.model.embedded.choice import names_embedded
from bot.model.http import is_loopback

_HEADING = "# Settings for `bot`. What is not set here is detected; `bot apply --help` lists the rest.\n"


def save_settings(repo: Repo, chosen: Mapping[str, str], settings: Settings) -> list[SetupStep]:
    """Only what the user chose is written. What was detected may differ on the next machine."""
    personal = {name: value for name, value in chosen.items() if name != "test_cmd" and _is_personal(settings)}
    shared = {name: value for name, value in chosen.items() if name not in personal}
    if not chosen:
        return [SetupStep("config", "nothing to write; --url, --model and --test-cmd are saved if you pass them")]
    steps = []
    if shared:
        file = _repository_file(repo.root)
        _update(repo, file, shared)
        steps.append(SetupStep("config", f"set {', '.join(shared)} in {file.name}"))
    if personal:
        if names_embedded(settings) and personal.get("model", "").startswith("."):
            personal["model"] = str(Path(personal["model"]).resolve())
        _update(repo, user_config_path(), personal)
        hidden = sorted(load_settings({}, repository_files(repo.root)).from_repository & personal.keys())
        hint = f"Remove {', '.join(hidden)} from this repository's config, which comes first." if hidden else ""
        text = f"set {', '.join(personal)} for all your repositories, in {user_config_path()}"
        steps.append(SetupStep("config", text, hint))
    return steps


def _is_personal(settings: Settings) -> bool:
    """Whether the choice of model holds a secret, or is one that a repository's config may not make."""
    url = settings.url and normal_url(settings.url)
    is_private = bool(url) and (not is_loopback(url) or bool(settings.api_key or re.search("[@?]", url)))
    return is_private or names_embedded(settings) or is_cloud({"name": settings.model})


def _repository_file(root: Path) -> Path:
    own, project = root / ".bot.toml", root / "pyproject.toml"
    return project if not own.exists() and "bot" in tomlkit.parse(read_text(project)).get("tool", {}) else own


def _update(repo: Repo, file: Path, values: Mapping[str, str]) -> None:
    document = tomlkit.parse(read_text(file) or _HEADING)
    table: Any = document
    if "tool" in document:
        table = table["tool"].setdefault("bot", tomlkit.table())
    spellings = {key.lower().replace("-", "_"): key for key in table}
    for name, value in values.items():
        table[spellings.get(name, name)] = value
    write_text(repo, file, tomlkit.dumps(document))
