"""Picks a model from those that a server has."""

import difflib
import re
from collections.abc import Mapping
from typing import Any

from bot.core.errors import BotError
from bot.core.text import listing

LARGEST_DEFAULT = 16  # billions of parameters; above that, a model is too slow to be picked unasked
_CODER = re.compile(r"code|devstral", re.IGNORECASE)
_NOT_CHAT = re.compile(r"embed|rerank|bge-|minilm|whisper", re.IGNORECASE)


def billions_in(text: str) -> float | None:
    """The size in a name such as `qwen2.5-coder:7b`, or in `134.5M`."""
    match = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z\d])", text, re.IGNORECASE)
    return float(match[1]) / (1 if match[2].lower() == "b" else 1000) if match else None


def best_model(sizes: Mapping[str, float | None], place: str, install_hint: str) -> str:
    """Tuned before base models, coders before others, then the largest that is not too large."""

    def merit(name: str) -> tuple[bool, bool, bool, float]:
        size = sizes[name] or 0
        fits = size <= LARGEST_DEFAULT
        return not re.search(r"\bbase\b", name), bool(_CODER.search(name)), fits, size if fits else -size

    usable = [name for name in sizes if not _NOT_CHAT.search(name)]
    if not usable:
        raise BotError(f"the server at {place} has no local model that can write code", install_hint)
    return max(usable, key=merit)


def missing_model(name: str, known: list[str], place: str, install_hint: str) -> BotError:
    nearest = difflib.get_close_matches(name, known, n=5, cutoff=0)
    others = f" It has: {listing(nearest, 5)}." if nearest else ""
    return BotError(f"the server at {place} has no model `{name}`", install_hint + others)


def is_cloud(entry: Mapping[str, Any]) -> bool:
    """Whether Ollama would pass prompts for this model on to another machine."""
    return bool(entry.get("remote_host") or re.search(r"[:-]cloud$", entry.get("name", "")))


def cloud_refusal(name: str) -> BotError:
    message = f"the repository's config names `{name}`, which runs in the cloud"
    return BotError(message, "To send your code there, pass it with --model.")
