"""OpenAI-compatible servers: llama.cpp, vLLM, LM Studio and others."""

from collections.abc import Generator, Mapping
from typing import Any

from bot.core.settings import Settings
from bot.model.choice import best_model, billions_in, cloud_refusal, is_cloud, missing_model
from bot.model.http import Http
from bot.model.server import Chunk, ModelInfo, Request
from bot.model.tokens import bound_counter

ASSUMED_WINDOW = 4096  # where the server does not tell


class OpenAiCompatible:
    def __init__(self, http: Http, served: list[dict[str, Any]], settings: Settings) -> None:
        self._http = http
        self._root = http.url.removesuffix("/v1")
        entries = {entry["id"]: entry for entry in served}
        # Ollama serves /v1 too, and only its native listing tells which models run in the cloud.
        cloud = {m["name"] for m in self._optional("/api/tags").get("models") or [] if is_cloud(m)}
        cloud |= {name for name in entries if is_cloud({"name": name})}
        sizes = {name: billions_in(name) for name in entries if name not in cloud}
        name = settings.model or best_model(sizes, http.shown, "Load one in the server.")
        if {name, f"{name}:latest"} & cloud and "model" in settings.from_repository:
            raise cloud_refusal(name)
        entry = entries.get(name) or entries.get(f"{name}:latest")
        properties = self._optional("/props")
        self._is_llama_cpp = "default_generation_settings" in properties
        if entry is None and not (self._is_llama_cpp and len(entries) == 1):  # which answers to any name
            raise missing_model(name, list(entries), http.shown, "Load it, or name another with --model.")
        entry = entry or served[0]
        self._is_vllm = "max_model_len" in entry
        limit = (
            properties.get("default_generation_settings", {}).get("n_ctx")
            or entry.get("max_model_len")
            or self._lm_studio_window(name)
        )
        window = min(settings.window or limit, limit) if limit else settings.window or ASSUMED_WINDOW
        count = (entry.get("meta") or {}).get("n_params")
        size = count / 1e9 if count else billions_in(name)
        self.info = ModelInfo(name, http.shown, window, size, properties.get("total_slots") or 1)

    def _optional(self, path: str, body: Mapping[str, Any] | None = None) -> dict[str, Any]:
        answer = self._http.json(self._root + path, body)
        return answer if isinstance(answer, dict) else {}

    def _lm_studio_window(self, name: str) -> int | None:
        models = self._optional("/api/v1/models").get("models") or []
        instances = (i for m in models for i in m.get("loaded_instances") or [] if name in (m.get("key"), i.get("id")))
        return next((instance.get("config", {}).get("context_length") for instance in instances), None)

    def load(self) -> None:
        """Does nothing: such a server answers 503 until it is ready, and every request waits for that."""

    def count(self, text: str) -> int:
        if self._is_llama_cpp or self._is_vllm:
            body = {"model": self.info.name, "content" if self._is_llama_cpp else "prompt": text}
            if isinstance(tokens := self._optional("/tokenize", body).get("tokens"), list):
                return len(tokens)
        return bound_counter()(text)

    def stream(self, request: Request, patience: float) -> Generator[Chunk, None, None]:
        body: dict[str, Any] = {
            "model": self.info.name,
            "messages": request.chat(),
            "stream": True,
            "stream_options": {"include_usage": True},
            "temperature": request.temperature,
            "seed": request.seed,
            "max_tokens": request.max_tokens,
        }
        if self._is_llama_cpp or self._is_vllm:
            body["chat_template_kwargs"] = {"enable_thinking": False}
        if request.prefill and self._is_vllm:
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        if request.schema:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.schema},
            }
        if request.tools:
            body["tools"] = request.tools
        for event in self._http.events(f"{self._http.url}/chat/completions", body, patience):
            choice = (event.get("choices") or [{}])[0]
            delta = choice.get("delta") or choice.get("message") or {}
            usage = event.get("usage") or {}
            yield Chunk(
                delta.get("content") or "",
                choice.get("finish_reason"),
                usage.get("prompt_tokens"),
                usage.get("completion_tokens"),
                delta.get("tool_calls") or (),
            )
