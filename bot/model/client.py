"""Asks a server within the token budget, and stops a reply once it is of no more use."""

import json
import re
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from bot.core.deadline import NEVER, Deadline
from bot.core.outcome import Usage
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.model.profile import ModelProfile
from bot.model.server import ModelInfo, Overflow, Request, Server

TEMPLATE_TOKENS = 64  # a chat template's default system prompt, and the start of the reply
MESSAGE_TOKENS = 8  # its markers around each message
SLOWEST_PREFILL = 4  # prompt tokens a second
Ending = Literal["stop", "length", "repetition", "broken"]  # the last where the stream just ended
_LOOP = re.compile(r"(?s)(.{1,300}?)\1{5,}")


@dataclass(frozen=True)
class Reply:
    text: str
    ending: Ending
    usage: Usage
    tool_calls: tuple[Mapping[str, Any], ...] = ()


class Model:
    """Connects on first use, so that work which needs no model needs no server."""

    def __init__(self, settings: Settings, deadline: Deadline = NEVER, progress: Progress | None = None) -> None:
        self._settings = settings
        self._deadline = deadline
        self._progress = progress

    @cached_property
    def server(self) -> Server:
        from bot.model.discover import connect  # httpx is slow to import

        return connect(self._settings, self._deadline, self._progress)

    @property
    def info(self) -> ModelInfo:
        return self.server.info

    @cached_property
    def profile(self) -> ModelProfile:
        return ModelProfile.of(self.info, self._settings)

    def prompt_tokens(self, request: Request) -> int:
        messages = request.chat()
        text = "\n".join(message["content"] for message in messages)
        tools = json.dumps(request.tools, indent=1) if request.tools else ""
        return self.server.count(text + tools) + TEMPLATE_TOKENS + MESSAGE_TOKENS * len(messages)

    def ask(
        self,
        request: Request,
        is_complete: Callable[[str], bool] = lambda _: False,
        on_token: Callable[[float], None] = lambda _: None,
    ) -> Reply:
        """`is_complete` sees the text so far and can end the reply. `on_token` gets the tokens a second."""
        counted = self.prompt_tokens(request)
        if counted + request.max_tokens > self.info.window:
            raise Overflow(
                f"a prompt of {counted} tokens and its reply do not fit the window of {self.info.window}",
                "Raise --window.",
            )
        started = time.monotonic()
        first_token = 0.0
        ending: Ending = "broken"
        text, chunks = "", 0
        prompt_tokens = output_tokens = None
        calls: list[Mapping[str, Any]] = []
        with closing(self.server.stream(request, self._settings.stall_timeout + counted / SLOWEST_PREFILL)) as stream:
            for chunk in stream:
                self._deadline.check()
                prompt_tokens = chunk.prompt_tokens or prompt_tokens
                output_tokens = chunk.output_tokens or output_tokens
                calls += chunk.tool_calls
                text += chunk.text
                chunks += bool(chunk.text)
                if chunk.finish:
                    ending = "length" if chunk.finish == "length" else "stop"
                elif chunk.text:
                    now = time.monotonic()
                    first_token = first_token or now
                    on_token((chunks - 1) / (now - first_token) if now > first_token else 0)
                    if is_complete(text):
                        ending = "stop"
                        break
                    if (loops := _is_looping(text)) or chunks > self.info.window:  # a server may ignore the limit
                        ending = "repetition" if loops else "length"
                        break
        usage = Usage(prompt_tokens or counted, output_tokens or chunks, time.monotonic() - started)
        return Reply(text.encode("utf-8", "replace").decode(), ending, usage, tuple(calls))


def _is_looping(text: str) -> bool:
    """Whether the reply ends in the same stretch, at least six times and over 200 characters."""
    match = _LOOP.match(text[:-2001:-1])
    return bool(match and match.end() > 200)
