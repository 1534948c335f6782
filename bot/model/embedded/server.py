"""The embedded model behind the interface of a server."""

import threading
from collections.abc import Generator
from contextlib import suppress

from bot.core.deadline import Deadline
from bot.core.errors import BotError
from bot.core.settings import Settings
from bot.model.embedded.child import CallFailed, Child
from bot.model.embedded.weights import Weights
from bot.model.server import Capacity, Chunk, ModelInfo, Request, StreamError

DEFAULT_WINDOW = 4096
PLACE = "this machine"


class Embedded:
    def __init__(self, weights: Weights, settings: Settings, deadline: Deadline) -> None:
        facts = weights.facts()
        window = settings.window or DEFAULT_WINDOW
        self.info = ModelInfo(weights.label, PLACE, facts["billions"], caches_prompts=False)
        self._capacity = Capacity(min(window, facts["trained_window"] or window))
        self._weights = weights
        self._stall_timeout = settings.stall_timeout
        self._deadline = deadline
        self._child: Child | None = None
        self._loading = threading.Lock()

    def load(self) -> Capacity:
        self._loaded()
        return self._capacity

    def _loaded(self) -> Child:
        with self._loading:
            if not (self._child and self._child.is_alive):
                child = Child(self._deadline)
                try:
                    child.call("load", str(self._weights.quantised), str(self._weights.template))
                except CallFailed as failure:
                    child.close()
                    self._weights.discard()
                    message = f"the kept weights of {self.info.name} do not load: {failure}"
                    raise BotError(message, "Run again, which makes them anew.") from failure
                self._child = child
            return self._child

    def count(self, text: str) -> int:
        try:
            return int(self._loaded().call("count", text))
        except CallFailed:
            return len(text.encode("utf-8", "replace"))  # no token is shorter than a byte

    def stream(self, request: Request, patience: float) -> Generator[Chunk, None, None]:
        """mistralrs takes no seed for a request. It seeds itself once, so a whole run repeats."""
        if request.tools:
            raise StreamError("the embedded model has no native tool calls", "Ask for JSON with a schema.")
        child = self._loaded()
        try:
            options = (request.max_tokens, request.temperature, request.schema and dict(request.schema))
            child.call("begin", request.chat(), *options, request.thinks, request.top_p, patience=patience)
            while chunk := child.call("chunk", patience=patience):
                patience = self._stall_timeout
                yield Chunk(**chunk)
        except CallFailed as failure:
            raise StreamError(f"the embedded model failed: {failure}", "Try another with --model.") from failure
        finally:
            with suppress(BotError):  # a process that has ended has stopped too
                child.call("stop")
