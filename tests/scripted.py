"""A scripted model server on loopback that speaks Ollama's API and OpenAI's."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A response as it is sent. A number among `lines` is a pause of that many seconds."""

    lines: list
    status: int = 200


def fenced(code, tag="python"):
    return f"```{tag}\n{code}```\n"


class ScriptedServer:
    """Answers with `replies` in turn, and with the last one from then on, a word at a time.

    A reply is text, a `Raw`, or a function from the request's body to either.
    """

    def __init__(self, tls=None):
        self.replies = [""]
        self.requests = []  # bodies of the chat requests
        self.headers = []
        self.models = [{"name": "scripted:latest", "details": {"parameter_size": "1.7B"}}]
        self.shown = {"model_info": {"general.architecture": "llama", "llama.context_length": 8192}}
        self.routes = {}  # further answers, by path
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def say(self, *replies):
        self.replies = list(replies)

    @property
    def prompts(self):
        return ["\n".join(message["content"] for message in body["messages"]) for body in self.requests]

    def _answer(self, path, body):
        known = {
            "/api/tags": {"models": self.models},
            "/api/show": self.shown,
            "/api/ps": {"models": []},
            "/api/generate": {"done": True},
            "/v1/models": {"data": [{"id": model["name"]} for model in self.models]},
        } | self.routes
        if path in known:
            answer = known[path](body) if callable(known[path]) else known[path]
            return answer if isinstance(answer, Raw) else Raw([json.dumps(answer)])
        if path not in ("/api/chat", "/v1/chat/completions"):
            return Raw(["not found"], 404)
        self.requests.append(body)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        pieces = re.findall(r"[ \t]*\S+|\s", reply)
        if path == "/api/chat":
            events = [{"message": {"content": piece}, "done": False} for piece in pieces]
            return Raw([*map(json.dumps, events), json.dumps({"done": True, "done_reason": "stop"})])
        events = [{"choices": [{"delta": {"content": piece}}]} for piece in pieces]
        events.append({"choices": [{"delta": {}, "finish_reason": "stop"}]})
        return Raw([*(f"data: {json.dumps(event)}\n" for event in events), "data: [DONE]\n"])

    def _handler(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                server.headers.append(dict(self.headers))
                with suppress(OSError, json.JSONDecodeError):  # the bot hangs up once it has what it needs
                    answer = server._answer(self.path, json.loads(body or "{}"))
                    self.send_response(answer.status)
                    self.end_headers()
                    for line in answer.lines:
                        if isinstance(line, str):
                            self.wfile.write(line.encode() + b"\n")
                        else:
                            server._closing.wait(line)

            do_POST = do_GET

            def log_message(self, *arguments):
                pass

        return Handler
