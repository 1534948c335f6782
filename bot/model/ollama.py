"""Ollama's native API."""

import re
from collections.abc import Generator, Mapping
from functools import cached_property
from typing import Any

from bot.core.settings import Settings
from bot.model.choice import best_model, billions_in, cloud_refusal, is_cloud, missing_model
from bot.model.http import LOAD_SECONDS, Http
from bot.model.server import Chunk, ModelInfo, Request
from bot.model.tokens import TokenCounter, bound_counter, served_counter

DEFAULT_WINDOW = 4096
SUGGESTED_MODEL = "qwen2.5-coder:3b"


class Ollama:
    def __init__(self, http: Http, installed: list[dict[str, Any]], settings: Settings) -> None:
        self._http = http
        entries = {entry["name"]: entry for entry in installed}
        name, shown = self._choose(entries, settings)
        details = shown.get("model_info") or {}
        count = details.get("general.parameter_count")
        size = count / 1e9 if count else _size(entries.get(name) or entries.get(f"{name}:latest") or {"name": name})
        self._vocabulary = details.get("tokenizer.ggml.model")
        self.info = ModelInfo(name, http.shown, self._window(name, shown, settings.window), size)

    def _choose(self, entries: dict[str, dict[str, Any]], settings: Settings) -> tuple[str, dict[str, Any]]:
        if name := settings.model:
            spellings = (name.lower(), f"{name.lower()}:latest")
            entry = next((entry for known, entry in entries.items() if known.lower() in spellings), None)
            if entry is None:
                raise missing_model(name, list(entries), self._http.shown, f"Run `ollama pull {name}`.")
            shown = self._show(name)
            if (is_cloud(entry) or is_cloud(shown)) and "model" in settings.from_repository:
                raise cloud_refusal(name)
            return name, shown
        sizes = {name: _size(entry) for name, entry in entries.items() if not is_cloud(entry)}
        while True:
            name = best_model(sizes, self._http.shown, f"Run `ollama pull {SUGGESTED_MODEL}`.")
            shown = self._show(name)
            if not is_cloud(shown) and "completion" in shown.get("capabilities", ["completion"]):
                return name.removesuffix(":latest"), shown
            del sizes[name]

    def _show(self, name: str, *, verbose: bool = False) -> dict[str, Any]:
        return self._http.json(f"{self._http.url}/api/show", {"model": name, "verbose": verbose}) or {}

    def _window(self, name: str, shown: Mapping[str, Any], wanted: int) -> int:
        """The context window to ask for. A loaded model keeps its own, since another size would reload it."""
        details = shown.get("model_info") or {}
        trained = details.get(f"{details.get('general.architecture')}.context_length")
        running = (self._http.json(f"{self._http.url}/api/ps") or {}).get("models") or []
        loaded = next((m.get("context_length") for m in running if m.get("name") in (name, f"{name}:latest")), 0)
        configured = re.search(r"(?m)^num_ctx\s+(\d+)", shown.get("parameters") or "")
        window = wanted or loaded or (int(configured[1]) if configured else DEFAULT_WINDOW)
        return int(min(window, trained or window))

    @cached_property
    def _counter(self) -> TokenCounter:
        details: dict[str, Any] = {}
        if self._vocabulary == "gpt2":
            details = self._show(self.info.name, verbose=True).get("model_info") or {}
        if tokens := details.get("tokenizer.ggml.tokens"):
            return served_counter(tokens, details.get("tokenizer.ggml.pre", ""))
        return bound_counter()

    def count(self, text: str) -> int:
        return self._counter(text)

    def _body(self, **options: float) -> dict[str, Any]:
        # Without `truncate` and `shift`, Ollama silently drops what does not fit.
        options["num_ctx"] = self.info.window
        return {"model": self.info.name, "truncate": False, "shift": False, "options": options}

    def load(self) -> None:
        self.count("")
        running = (self._http.json(f"{self._http.url}/api/ps") or {}).get("models")
        if running is not None and not any(m.get("name", "").startswith(self.info.name) for m in running):
            self._http.json(f"{self._http.url}/api/generate", self._body(), seconds=LOAD_SECONDS)

    def stream(self, request: Request, patience: float) -> Generator[Chunk, None, None]:
        body = self._body(
            temperature=request.temperature, seed=request.seed, num_predict=request.max_tokens, repeat_penalty=1.0
        )
        body |= {"messages": request.chat(), "stream": True, "think": False}
        body |= {key: value for key, value in (("format", request.schema), ("tools", request.tools)) if value}
        for event in self._http.events(f"{self._http.url}/api/chat", body, patience):
            message = event.get("message") or {}
            yield Chunk(
                message.get("content") or "",
                (event.get("done_reason") or "stop") if event.get("done") else None,
                event.get("prompt_eval_count"),
                event.get("eval_count"),
                message.get("tool_calls") or (),
            )


def _size(entry: Mapping[str, Any]) -> float | None:
    return billions_in((entry.get("details") or {}).get("parameter_size") or "") or billions_in(entry["name"])
