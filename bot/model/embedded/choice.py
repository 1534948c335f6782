"""Which embedded model a run gets, and whether it may be downloaded."""

import importlib.util
import os
import re
import shlex
from pathlib import Path

from bot.core.deadline import NEVER, Deadline
from bot.core.errors import BotError
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.model.embedded.prepare import HubRefusal, prepare
from bot.model.embedded.weights import HUB, Weights

DEFAULTS = ("hf:Qwen/Qwen2.5-Coder-1.5B-Instruct", "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct")
INSTALL = "`pip install '.[embedded]'` in the bot's source folder"


class NotPrepared(BotError):
    """The model has yet to be downloaded or quantised, and this run does neither."""


def is_installed() -> bool:
    return all(importlib.util.find_spec(module) for module in ("mistralrs", "huggingface_hub"))


def names_embedded(settings: Settings) -> bool:
    """Whether the settings name an embedded model. Beside a URL only `hf:` does, since servers use paths as names."""
    is_path = bool(re.match(r"/|~|\.\.?(?:/|$)", settings.model))
    return settings.model.lower().startswith(HUB) or (is_path and not settings.url)


def ready_weights(settings: Settings, deadline: Deadline, progress: Progress | None) -> Weights:
    """Sets a model up only in a run that has no time budget, and can show the progress."""
    options = [_named(settings.model)] if settings.model else [Weights(name) for name in DEFAULTS]
    ready = next((weights for weights in options if weights.is_ready()), None)
    if settings.model and "model" in settings.from_repository and not (ready and ready.hub_name):
        raise BotError(
            f"the repository's config names the embedded model `{settings.model}`",
            "A repository cannot make the bot download a model or load a folder. To allow it, pass it with --model.",
        )
    if not is_installed():
        raise BotError(f"`{settings.model}` needs the extra `embedded`", f"Run {INSTALL}.")
    if ready:
        return ready
    if deadline is not NEVER or not progress:
        command = f"bot demo --model {shlex.quote(settings.model)}" if settings.model else "bot demo"
        raise NotPrepared("the embedded model is not set up yet", f"Run `{command}` once, which does that.")
    for weights in options[:-1]:
        try:
            return prepare(weights, progress)
        except HubRefusal as refusal:
            progress.note(f"{refusal}; taking the second choice")
    return prepare(options[-1], progress)


def _named(model: str) -> Weights:
    if not model.lower().startswith(HUB):
        return Weights(str(Path(os.path.expanduser(model)).resolve()))
    if not re.fullmatch(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", model[len(HUB) :], re.ASCII):
        raise BotError(f"`{model}` is no model's name", f"Write it like {DEFAULTS[0]}.")
    return Weights(HUB + model[len(HUB) :])
