"""A stand-in for GitHub on loopback: a bare repository behind git's own HTTP backend, and the REST calls in use."""

import base64
import json
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.checkout import Checkout
from tests.github_schemas import checked_exchange

REPOSITORY = "acme/words"
TOKEN = "ghs_" + "stand0in" * 4
BASIC = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
WRITER = {"login": "writer", "type": "User"}
READER = {"login": "reader", "type": "User"}
ACTIONS = {"login": "github-actions[bot]", "type": "Bot"}


class GitHub:
    def __init__(self, folder):
        self.bare = Checkout(folder / REPOSITORY)
        self.bare.root.mkdir(parents=True)
        self.bare.git("init", "-q", "--bare", "-b", "main")
        self.pulls = []
        self.comments = {"issues": [], "pulls": []}
        self.user = ACTIONS  # whose token it is
        self.faults = []  # status, headers and body of the next answers
        self.requests = []
        self.violations = []
        self.before_push = []  # each is called once, when a push has been asked for and has not begun
        self._folder = folder
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.api_url = f"{self.url}/api/v3"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def open_pull(self, head, base="main"):
        ends = {name: {"ref": ref, "repo": {"id": 1}} for name, ref in (("head", head), ("base", base))}
        self.pulls.append({"number": len(self.pulls) + 1, "state": "open", **ends})
        return self.pulls[-1]

    def add_comment(self, kind, body, user, **fields):
        self.comments[kind].append({"id": len(self.comments[kind]) + 1, "body": body, "user": user, **fields})
        return self.comments[kind][-1]

    def _rest(self, method, path, query, body):
        match method, *path.removeprefix(f"/repos/{REPOSITORY}").split("/")[1:]:
            case "GET", "user":
                return (403, {"message": "Not for an integration"}) if self.user is ACTIONS else (200, self.user)
            case "GET", "collaborators", login, "permission":
                permission = {"writer": "write", "reader": "read"}.get(login)
                return (200, {"permission": permission}) if permission else (404, {})
            case "GET", "compare", ends:
                return 200, {"merge_base_commit": {"sha": self.bare.git("merge-base", *ends.split("...")).strip()}}
            case "GET", "pulls":
                wanted = {end: query[end].removeprefix("acme:") for end in ("head", "base") if end in query}
                return 200, [pull for pull in self.pulls if all(pull[end]["ref"] == wanted[end] for end in wanted)]
            case "POST", "pulls":
                self.bare.git("rev-parse", "--verify", body["head"])
                if any(pull["head"]["ref"] == body["head"] for pull in self.pulls):
                    return 422, {"message": "A pull request already exists"}
                return 201, self.open_pull(body["head"], body["base"])
            case "GET", "pulls", number:
                return 200, self.pulls[int(number) - 1]
            case "GET", "pulls", number, "commits":
                pull = self.pulls[int(number) - 1]
                log = self.bare.git("log", "-z", "--format=%B", f"{pull['base']['ref']}..{pull['head']['ref']}")
                return 200, [{"commit": {"message": message}} for message in log.split("\0") if message]
            case "GET", kind, _, "comments":
                return 200, self.comments[kind]
            case "POST", "issues", _, "comments":
                return 201, self.add_comment("issues", body["body"], self.user)
            case "POST", "pulls", _, "comments", parent, "replies":
                assert "in_reply_to_id" not in self.comments["pulls"][int(parent) - 1]
                return 201, self.add_comment("pulls", body["body"], self.user, in_reply_to_id=int(parent))
            case "PATCH", kind, "comments", number:
                for comment in (comment for comment in self.comments[kind] if comment["id"] == int(number)):
                    comment.update(body)
                    return 200, comment
                return 404, {}
        raise AssertionError(f"no such call: {method} {path}")

    def _api(self, method, url, headers, data):
        path, query = url.path.removeprefix("/api/v3"), dict(parse_qsl(url.query))
        body = json.loads(data) if data else None
        self.requests.append((method, path))
        if self.faults:
            return self.faults.pop(0)
        assert headers["Authorization"] == f"Bearer {TOKEN}" and len((body or {}).get("body", "")) <= 65_536
        status, answer = self._rest(method, path, query, body)
        links = {}
        if isinstance(answer, list):
            size, page = min(100, int(query.get("per_page", 30))), int(query.get("page", 1))
            if len(answer) > size * page:
                links["Link"] = f'<{self.api_url}{path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
            answer = answer[size * (page - 1) : size * page]
        return status, links, json.dumps(checked_exchange(method, path, query, body, status, answer)).encode()

    def _git(self, method, url, headers, data):
        if [value.split()[-1] for value in headers.get_all("Authorization", [])] != [BASIC]:
            return 401, {}, b""
        if url.query == "service=git-receive-pack" and self.before_push:
            self.before_push.pop(0)()
        env = {"GIT_PROJECT_ROOT": str(self._folder), "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "token"}
        env |= {"REQUEST_METHOD": method, "PATH_INFO": url.path, "QUERY_STRING": url.query}
        env |= {"CONTENT_TYPE": headers.get("Content-Type", ""), "GIT_PROTOCOL": headers.get("Git-Protocol", "")}
        env |= {"HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", "")}
        done = subprocess.run(["git", "http-backend"], input=data, env=os.environ | env, capture_output=True)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        return 200, dict(re.findall(r"(.+?): ([^\r]+)", head.decode())), content

    def _handler(self):
        github = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                serve = github._api if self.path.startswith("/api/") else github._git
                try:
                    status, headers, content = serve(self.command, urlsplit(self.path), self.headers, data)
                except Exception as error:
                    github.violations.append(f"{self.command} {self.path}: {error!r}"[:1000])
                    status, headers, content = 400, {}, b""
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(content)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_PATCH = do_GET

            def log_message(self, *arguments):
                pass

        return Handler
