"""GitHub's REST API for one repository, with paging and rate limits."""

import time
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import httpx

from bot.core.errors import BotError
from bot.core.text import one_line
from bot.model.http import client_for

MOST_TRIES = 4
LONGEST_WAIT = 300  # seconds
_HINTS = {
    401: "Check the github-token input.",
    403: "Give the job `contents: write` and `pull-requests: write`. "
    "To open pull requests, Actions also needs the permission in the repository's settings.",
}
_LATER = "Run the job again later."


class ApiError(BotError):
    def __init__(self, message: str, hint: str, status: int = 0) -> None:
        super().__init__(message, hint)
        self.status = status


class Api:
    def __init__(self, url: str, repository: str, token: str) -> None:
        self.repository = repository
        self._url = url.rstrip("/")
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}
        headers |= {"X-GitHub-Api-Version": "2022-11-28", "User-Agent": "verified-edit-bot"}
        self._client = client_for(url, headers=headers, timeout=30, follow_redirects=True)

    def get(self, path: str, **query: str | int) -> Any:
        """A path without a leading slash is below the repository's."""
        return _json(self._request("GET", self._locate(path, query)))

    def send(self, method: str, path: str, body: Mapping[str, Any]) -> Any:
        return _json(self._request(method, self._locate(path, {}), body))

    def pages(self, path: str, **query: str | int) -> Iterator[Any]:
        url: str | None = self._locate(path, query | {"per_page": 100})
        while url:
            if not url.startswith(f"{self._url}/"):
                raise ApiError(f"GitHub's next page is not below {self._url}", "Check GITHUB_API_URL.")
            response = self._request("GET", url)
            yield from _json(response)
            url = response.links.get("next", {}).get("url")

    def _locate(self, path: str, query: Mapping[str, str | int]) -> str:
        path = path if path.startswith("/") else f"/repos/{self.repository}/{path}"
        return str(httpx.URL(self._url + path, params=query))

    def _request(self, method: str, url: str, body: Mapping[str, Any] | None = None) -> httpx.Response:
        tries = count(1)
        while True:
            number = next(tries)
            # A POST that broke off may have worked, and a second one would make a second comment.
            wait = None if method == "POST" else 2.0 ** (number - 2)
            try:
                response = self._client.request(method, url, json=body)
            except httpx.HTTPError as error:
                failure = ApiError(f"GitHub's API at {self._url} does not answer: {error}", _LATER)
            else:
                if response.is_success:
                    return response
                status, limited = response.status_code, _rate_limit_wait(response)
                message = f"GitHub answered {method} {response.url.path} with {status}: {one_line(response.text, 300)}"
                failure = ApiError(message, _HINTS.get(status, _LATER) if limited is None else _LATER, status)
                wait = wait if status >= 500 else limited
            if wait is None or wait > LONGEST_WAIT or number == MOST_TRIES:
                raise failure
            time.sleep(wait)


def _rate_limit_wait(response: httpx.Response) -> float | None:
    """The seconds that GitHub asks for, if a rate limit is why it refused."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(1, int(headers["x-ratelimit-reset"]) - time.time() + 1)
    return 60 if response.status_code == 429 or "rate limit" in response.text.lower() else None


def _json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError as error:
        raise ApiError(f"the answer from {response.url.path} is not JSON", "Check GITHUB_API_URL.") from error
