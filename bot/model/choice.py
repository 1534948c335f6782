"""Picks a model from those that a server has."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from bot.core.errors import BotError
from bot.core.text import listing

LARGEST_DEFAULT = 16  # billions of parameters; above that, a model is too slow to be picked unasked
SMALLEST_USEFUL = 1
_CODER = re.compile(r"code|devstral", re.IGNORECASE)
_NOT_CHAT = re.compile(r"embed|rerank|bge-|minilm|whisper", re.IGNORECASE)
_TUNED = re.compile(r"instruct|chat|\bit\b", re.IGNORECASE)
_COMPLETES = re.compile(r"\b(?:base|text|pt)\b|starcoder|(?::|b-)code\b", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    name: str
    billions: float | None
    is_loaded: bool = False
    only_completes: bool = False  # known from its template; its name may say so too


def billions_in(text: str) -> float | None:
    """The size in a name such as `qwen2.5-coder:7b`, or in `134.5M`."""
    match = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z\d])", text, re.IGNORECASE)
    return float(match[1]) / (1 if match[2].lower() == "b" else 1000) if match else None


def best_model(candidates: Iterable[Candidate], place: str, install_hint: str) -> Candidate:
    """Tuned for instructions, then large enough, loaded, not too large, a coder, and the largest."""

    def merit(model: Candidate) -> tuple[float, ...]:
        name, size = model.name, model.billions or SMALLEST_USEFUL
        is_tuned = not model.only_completes and bool(_TUNED.search(name) or not _COMPLETES.search(name))
        fits, is_coder = size <= LARGEST_DEFAULT, bool(_CODER.search(name))
        return is_tuned, size >= SMALLEST_USEFUL, model.is_loaded, fits, is_coder, size if fits else -size

    usable = [model for model in candidates if not _NOT_CHAT.search(model.name)]
    if not usable:
        raise BotError(f"the server at {place} has no local model that can write code", install_hint)
    return max(usable, key=merit)


def must_reason(name: str) -> bool:
    """gpt-oss has levels of reasoning, and none of them is off."""
    return bool(re.search(r"gpt-?oss", name, re.IGNORECASE))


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
