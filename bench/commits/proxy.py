"""A loopback proxy that records, and can replay, one task's traffic with the model server."""

import contextlib
import json
import socket
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from bench.commits.exchanges import Exchange

FORWARDED_HEADERS = ("Content-Type", "Accept", "Authorization")


class RecordingProxy(ThreadingHTTPServer):
    daemon_threads = False  # so that closing waits for the last exchange to be recorded

    def __init__(self, upstream_url: str, recording: Path, replayable: Iterable[Exchange]) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream = urlsplit(upstream_url)
        self.url = f"http://127.0.0.1:{self.server_port}{self.upstream.path}".rstrip("/")
        self.exchanges: list[Exchange] = []
        self._recording = recording
        self._replayable = [exchange for exchange in replayable if exchange.status]
        self._lock = threading.Lock()

    def take_recorded(self, method: str, path: str, request: str) -> Exchange | None:
        """Each recorded reply serves once, so that repeated samples come back in their order."""
        with self._lock:
            for index, exchange in enumerate(self._replayable):
                if (exchange.method, exchange.path, exchange.request) == (method, path, request):
                    return self._replayable.pop(index)
        return None

    def record(self, exchange: Exchange) -> None:
        with self._lock, self._recording.open("a", encoding="utf-8") as lines:
            self.exchanges.append(exchange)
            print(json.dumps(asdict(exchange)), file=lines)


@contextlib.contextmanager
def recording_proxy(
    upstream_url: str, recording: Path, replayable: Iterable[Exchange] = ()
) -> Iterator[RecordingProxy]:
    with RecordingProxy(upstream_url, recording, replayable) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


class _Relay(BaseHTTPRequestHandler):
    """Speaks HTTP/1.0: a reply ends when the connection closes, so streams need no framing."""

    server: RecordingProxy
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        recorded = self.server.take_recorded(self.command, self.path, body.decode())
        self.server.record(self._replay(recorded) if recorded else self._forward(body))

    do_GET = do_HEAD = do_POST

    def log_message(self, format: str, *args: object) -> None:
        """The recording is the log."""

    def _replay(self, recorded: Exchange) -> Exchange:
        with contextlib.suppress(OSError):
            self._start_reply(recorded.status, recorded.content_type)
            self.wfile.write(recorded.reply.encode())
        return replace(recorded, replayed=True)

    def _forward(self, body: bytes) -> Exchange:
        started = time.monotonic()
        connect = HTTPSConnection if self.server.upstream.scheme == "https" else HTTPConnection
        headers = {name: self.headers[name] for name in FORWARDED_HEADERS if name in self.headers}
        status, content_type, reply, complete = 0, "", b"", False
        with (
            contextlib.closing(connect(self.server.upstream.netloc)) as upstream,
            contextlib.suppress(OSError, HTTPException),
        ):
            upstream.request(self.command, self.path, body or None, headers)
            threading.Thread(target=self._drop_on_hang_up, args=[upstream.sock], daemon=True).start()
            response = upstream.getresponse()
            status, content_type = response.status, response.getheader("Content-Type", "text/plain")
            self._start_reply(status, content_type)
            while chunk := response.read1():
                reply += chunk
                self.wfile.write(chunk)
            complete = True
        seconds = time.monotonic() - started
        text = reply.decode(errors="replace")
        return Exchange(self.command, self.path, body.decode(), status, content_type, text, complete, seconds)

    def _start_reply(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def _drop_on_hang_up(self, upstream: socket.socket) -> None:
        """Free the server at once, even while it is still reading the prompt and has sent nothing."""
        with contextlib.suppress(OSError):
            self.connection.recv(1)
        with contextlib.suppress(OSError):
            upstream.shutdown(socket.SHUT_RDWR)
