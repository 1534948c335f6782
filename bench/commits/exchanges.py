"""Recorded requests and replies, and the tokens in them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHARACTERS_PER_TOKEN = 3.5
GENERATING_PATHS = ("/api/chat", "/api/generate", "/completions", "/completion")


@dataclass(frozen=True)
class Exchange:
    method: str
    path: str
    request: str
    status: int  # 0 if the client left before the server answered
    content_type: str
    reply: str
    complete: bool
    seconds: float
    replayed: bool = False

    @property
    def generates(self) -> bool:
        return self.path.endswith(GENERATING_PATHS)

    def tokens(self) -> tuple[int, int]:
        """Prompt and output tokens as the server counted them; estimated where the reply has no counts."""
        if not self.generates or self.status >= 400:
            return 0, 0
        events = list(_events(self.reply))
        for event in reversed(events):
            if "eval_count" in event:
                return event.get("prompt_eval_count", 0), event["eval_count"]
            if usage := event.get("usage"):
                return usage["prompt_tokens"], usage["completion_tokens"]
        return round(len(self.request) / CHARACTERS_PER_TOKEN), len(events)


def load_exchanges(path: Path) -> list[Exchange]:
    with path.open(encoding="utf-8") as lines:
        return [Exchange(**json.loads(line)) for line in lines]


def _events(reply: str) -> Iterator[dict[str, Any]]:
    """The objects in a reply of JSON lines or server-sent events."""
    for line in reply.split("\n"):
        try:
            event = json.loads(line.removeprefix("data:"))
        except ValueError:
            continue
        if isinstance(event, dict):
            yield event
