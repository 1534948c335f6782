"""HTTP to a model server, with a message for each way in which it fails."""

import ipaddress
import json
import queue
import re
import ssl
import threading
import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx

from bot.core.deadline import Deadline
from bot.core.errors import BotError
from bot.core.text import one_line
from bot.model.server import Chunk, Overflow, StreamError

LOAD_SECONDS = 600
MAX_LINE_BYTES = 1_000_000
# What llama.cpp says while it loads, and Ollama while its queue is full. Any other 503 may never end.
_LOADING = re.compile(r"(?is)\s*\{.*(?:unavailable_error|loading|server busy)")


class ServerDown(BotError):
    """No model server answers at the address."""


class Refused(BotError):
    """What answers wants a key, or another one."""


@dataclass
class _Wait:
    seconds: float
    since: float = field(default_factory=time.monotonic)

    def restart(self, seconds: float) -> None:
        self.seconds, self.since = seconds, time.monotonic()


def is_loopback(url: str) -> bool:
    host = httpx.URL(url).host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def client_for(url: str, **options: Any) -> httpx.Client:
    # httpx would send even loopback traffic through HTTP_PROXY.
    options["trust_env"] = not is_loopback(url)
    if url.startswith("http://") and is_loopback(url):  # loading the certificates takes a tenth of a second
        return httpx.Client(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), **options)
    from bot.core.tls import trusted_certificates

    return httpx.Client(verify=trusted_certificates(), **options)


class Http:
    def __init__(self, url: str, api_key: str, stall_timeout: float, deadline: Deadline) -> None:
        self.url = url
        self.shown = str(httpx.URL(url).copy_with(userinfo=b"", query=None))
        self._stall_timeout = stall_timeout
        self._deadline = deadline
        self._has_key = bool(api_key)
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._client = client_for(url, headers=headers, timeout=httpx.Timeout(None, connect=5))

    def json(self, url: str, body: Mapping[str, Any] | None = None, *, seconds: float = 30) -> Any:
        """The answer, or None where the server has no such endpoint or refuses the request."""
        try:
            return json.loads("\n".join(self._lines(url, body, _Wait(seconds))))
        except (ValueError, RecursionError, StreamError, Overflow):
            return None

    def chunks(
        self,
        url: str,
        body: Mapping[str, Any],
        read: Callable[[Mapping[str, Any]], Chunk],
        patience: float,
        loading: float = 0,
    ) -> Generator[Chunk, None, None]:
        """A stream in NDJSON or server-sent events. Only tokens show that the model works; empty events do not.

        The first token may take `patience` seconds, and the stream may take `loading` more to begin.
        """
        wait = _Wait(patience + loading)
        for number, line in enumerate(self._lines(url, body, wait)):
            if not number:
                wait.restart(patience)
            payload = line.removeprefix("data:").strip()
            if payload == "[DONE]":
                return
            if not line.startswith(("event:", "id:", "retry:")):
                chunk = read(_event(line, payload))
                yield chunk
                if chunk.has_token:
                    wait.restart(self._stall_timeout)

    def _lines(self, url: str, body: Mapping[str, Any] | None, wait: _Wait) -> Generator[str, None, None]:
        """The response's lines. A thread reads them, so that the timeout can change from one to the next."""
        received: queue.SimpleQueue[str | Exception | None] = queue.SimpleQueue()
        unwanted = threading.Event()
        threading.Thread(target=self._read, args=(url, body, received, unwanted), daemon=True).start()
        try:
            while True:
                self._deadline.check()
                if time.monotonic() - wait.since > wait.seconds:
                    raise BotError(
                        f"the server at {self.shown} stalled: it sent no token for {wait.seconds:.0f} s",
                        "Check that the model fits in memory, or raise --stall-timeout.",
                    )
                try:
                    line = received.get(timeout=0.1)
                except queue.Empty:
                    continue
                if line is None:
                    return
                if isinstance(line, Exception):
                    raise line
                if line:
                    yield line
                else:
                    wait.restart(wait.seconds)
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
                is_loading = response.status_code == 503 and _LOADING.match(text)
                if not is_loading or time.monotonic() - started > LOAD_SECONDS:
                    raise self._status_error(response.status_code, text)
                received.put("")  # the model is loading, which is no stall
                time.sleep(0.5)
            received.put(None)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            received.put(self._connect_error(str(error)))
        except httpx.HTTPError as error:
            received.put(StreamError(f"the connection to the server broke: {error}", _CHECK_LOG))
        except Exception as error:  # handed to the waiting thread, which raises it
            received.put(error)

    def _connect_error(self, text: str) -> BotError:
        if "certificate" in text.lower():
            message = f"the certificate of {self.shown} is not trusted: {one_line(text, 160)}"
            return BotError(message, "Add its CA to the system's store, or name the CA's file in SSL_CERT_FILE.")
        if "SSL" in text:
            return BotError(f"what answers at {self.shown} does not speak TLS", "Try http:// in place of https://.")
        return ServerDown(f"no model server answers at {self.shown}", _START_SERVER)

    def _status_error(self, status: int, text: str) -> BotError:
        if status in (401, 403):
            hint = "The key in BOT_API_KEY was sent; check it." if self._has_key else "Set BOT_API_KEY."
            return Refused(f"the server at {self.shown} refuses access (HTTP {status})", hint)
        if status == 503:
            message = f"what answers at {self.shown} is out of service (HTTP 503): {one_line(text, 80)}"
            return ServerDown(message, "If a model server stands behind it, start that. Or name another with --url.")
        return _refusal(f"the server answered HTTP {status}", text)


_START_SERVER = "Start it (for Ollama: `ollama serve`), or name another with --url."
_CHECK_LOG = "The server's log may say why."


def _event(line: str, payload: str) -> dict[str, Any]:
    try:
        event = json.loads(payload.removeprefix("error:")) if len(payload) < MAX_LINE_BYTES else None
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise StreamError(f"the server sent something that is no reply: {one_line(line, 80)}", _CHECK_LOG)
    if event.get("error") or line.startswith("error:"):
        raise _refusal("the server failed in mid-reply", payload.removeprefix("error:"))
    return event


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
