"""HTTP to a model server, with a message for each way in which it fails."""

import ipaddress
import json
import queue
import threading
import time
from collections.abc import Generator, Mapping
from typing import Any

import httpx

from bot.core.deadline import Deadline
from bot.core.errors import BotError
from bot.core.text import one_line
from bot.model.server import Overflow, StreamError

LOAD_SECONDS = 600
MAX_LINE_BYTES = 1_000_000


class ServerDown(BotError):
    """Nothing answers at the address."""


def is_loopback(url: str) -> bool:
    host = httpx.URL(url).host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Http:
    def __init__(self, url: str, api_key: str, stall_timeout: float, deadline: Deadline) -> None:
        self.url = url
        self.shown = str(httpx.URL(url).copy_with(userinfo=b"", query=None))
        self._stall_timeout = stall_timeout
        self._deadline = deadline
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=httpx.Timeout(None, connect=5),
            # httpx would send even loopback traffic through HTTP_PROXY.
            trust_env=not is_loopback(url),
            # Loading the certificates takes a tenth of a second, and plain HTTP has no use for them.
            verify=not (url.startswith("http://") and is_loopback(url)),
        )

    def json(self, url: str, body: Mapping[str, Any] | None = None, *, seconds: float = 30) -> Any:
        """The answer, or None where the server has no such endpoint or refuses the request."""
        try:
            return json.loads("\n".join(self._lines(url, body, seconds, seconds)))
        except (ValueError, StreamError, Overflow):
            return None

    def events(self, url: str, body: Mapping[str, Any], patience: float) -> Generator[Any, None, None]:
        """The objects of a stream in NDJSON or server-sent events."""
        for line in self._lines(url, body, patience, self._stall_timeout):
            payload = line.removeprefix("data:").strip()
            if payload == "[DONE]":
                return
            if line.startswith(("event:", "id:", "retry:")):
                continue
            try:
                event = json.loads(payload.removeprefix("error:")) if len(payload) < MAX_LINE_BYTES else None
            except ValueError:
                event = None
            if not isinstance(event, dict):
                raise StreamError(f"the server sent something that is no reply: {one_line(line, 80)}", _CHECK_LOG)
            if event.get("error") or line.startswith("error:"):
                raise _refusal("the server failed in mid-reply", payload.removeprefix("error:"))
            yield event

    def _lines(
        self, url: str, body: Mapping[str, Any] | None, first: float, later: float
    ) -> Generator[str, None, None]:
        """The response's lines. A thread reads them, so that the first can have a longer timeout than the others."""
        received: queue.SimpleQueue[str | Exception | None] = queue.SimpleQueue()
        unwanted = threading.Event()
        threading.Thread(target=self._read, args=(url, body, received, unwanted), daemon=True).start()
        patience, since = first, time.monotonic()
        try:
            while True:
                self._deadline.check()
                try:
                    line = received.get(timeout=0.1)
                except queue.Empty:
                    if time.monotonic() - since > patience:
                        raise BotError(
                            f"the server at {self.shown} stalled: it sent nothing for {patience:.0f} s",
                            "Check that the model fits in memory, or raise --stall-timeout.",
                        ) from None
                    continue
                if line is None:
                    return
                if isinstance(line, Exception):
                    raise line
                patience, since = (later if line else LOAD_SECONDS), time.monotonic()
                if line:
                    yield line
        finally:
            unwanted.set()

    def _read(
        self,
        url: str,
        body: Mapping[str, Any] | None,
        received: "queue.SimpleQueue[str | Exception | None]",
        unwanted: threading.Event,
    ) -> None:
        started = time.monotonic()
        try:
            while not unwanted.is_set():
                with self._client.stream("GET" if body is None else "POST", url, json=body) as response:
                    if response.is_success:
                        # Not `iter_lines`, which also splits at characters that JSON strings may hold.
                        pending = bytearray()
                        for data in response.iter_bytes():
                            pending += data
                            if unwanted.is_set():
                                return
                            if b"\n" in data:
                                *lines, pending = pending.split(b"\n")
                                _put_lines(received, lines)
                        _put_lines(received, [pending])
                        break
                    text = response.read().decode("utf-8", "replace")
                if response.status_code != 503 or time.monotonic() - started > LOAD_SECONDS:
                    raise self._status_error(response.status_code, text)
                received.put("")  # the model is loading, which is no stall
                time.sleep(0.5)
            received.put(None)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            received.put(ServerDown(f"no model server answers at {self.shown}", _START_SERVER))
        except httpx.HTTPError as error:
            received.put(StreamError(f"the connection to the server broke: {error}", _CHECK_LOG))
        except Exception as error:  # handed to the waiting thread, which raises it
            received.put(error)

    def _status_error(self, status: int, text: str) -> BotError:
        if status in (401, 403):
            return BotError(f"the server at {self.shown} refuses access (HTTP {status})", "Set BOT_API_KEY.")
        return _refusal(f"the server answered HTTP {status}", text)


_START_SERVER = "Start it (for Ollama: `ollama serve`), or name another with --url."
_CHECK_LOG = "The server's log may say why."


def _put_lines(received: "queue.SimpleQueue[str | Exception | None]", lines: list[bytearray]) -> None:
    for line in lines:
        if line.strip() and not line.startswith(b":"):  # a ping shows that the server lives, not the model
            received.put(line.decode("utf-8", "replace"))


def _refusal(lead: str, text: str) -> BotError:
    try:
        detail = json.loads(text)
        detail = detail.get("error", detail)
        detail = detail.get("message", text) if isinstance(detail, dict) else detail
    except (ValueError, AttributeError):
        detail = text
    message = f"{lead}: {one_line(str(detail), 200)}"
    if any(sign in text for sign in ("exceed_context_size", "context length", "context size")):
        return Overflow(message, "Give the server a larger window.")
    return StreamError(message, _CHECK_LOG)
