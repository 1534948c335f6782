"""Finds the server. Source code goes only to loopback, or to an address that the user named."""

import os
import re

import httpx

from bot.core.deadline import Deadline
from bot.core.errors import BotError
from bot.core.progress import Progress
from bot.core.settings import Settings, user_config_path
from bot.model.embedded.choice import INSTALL, is_installed, names_embedded, ready_weights
from bot.model.embedded.server import Embedded
from bot.model.http import Http, Refused, ServerDown, is_loopback
from bot.model.ollama import SUGGESTED_MODEL, Ollama
from bot.model.openai import OpenAiCompatible
from bot.model.server import Server

NO_SERVER = "no model server answers on the usual ports"
OLLAMA_PORT = 11434
# Ollama, llama.cpp (old and new default), LM Studio, vLLM.
USUAL_URLS = (f"http://127.0.0.1:{OLLAMA_PORT}", *(f"http://127.0.0.1:{port}/v1" for port in (8080, 9931, 1234, 8000)))


def connect(settings: Settings, deadline: Deadline, progress: Progress | None = None) -> Server:
    """The server that the settings name, else one on a usual port, else the embedded model."""
    if names_embedded(settings):
        return _embedded(settings, deadline, progress)
    if settings.url:
        url = normal_url(settings.url)
        untrusted = "url" in settings.from_repository
        if untrusted and not is_loopback(url):
            raise BotError(
                f"the repository's config names a server on another machine: {url}",
                f"To send your code there, pass it with --url, or put it in {user_config_path()}.",
            )
        return _open(url, None if untrusted else settings.api_key, settings, deadline)
    if host := os.environ.get("OLLAMA_HOST", "").strip():
        return _open(ollama_url(host), settings.api_key, settings, deadline)
    refusals = []
    for url in USUAL_URLS:
        try:
            return _open(url, None, settings, deadline, guessing=True)
        except ServerDown:
            continue
        except BotError as error:  # such as a server without a model; the next one may have it
            deadline.check()
            refusals.append(error)
    if is_installed() and not settings.model:
        if progress:
            progress.note(f"{refusals[0] if refusals else NO_SERVER}; using the embedded model")
        return _embedded(settings, deadline, progress)
    if refusals:
        raise refusals[0]
    serve = f"Run `ollama serve` and `ollama pull {settings.model or SUGGESTED_MODEL}`, or name a server with --url."
    embed = "name a model as hf:OWNER/NAME or ./FOLDER" if is_installed() else f"run {INSTALL}"
    raise ServerDown(NO_SERVER, f"{serve} To do without a server, {embed}.")


def _embedded(settings: Settings, deadline: Deadline, progress: Progress | None) -> Server:
    return Embedded(ready_weights(settings, deadline, progress), settings, deadline)


def _open(url: str, api_key: str | None, settings: Settings, deadline: Deadline, *, guessing: bool = False) -> Server:
    """`api_key` is None for an address that the user did not name."""
    try:
        return _server(url, api_key or "", settings, deadline, guessing)
    except Refused as refusal:
        if api_key is None:
            refusal.hint = f"A key goes only to a server that you name. If it is yours: --url {url}, with BOT_API_KEY."
        raise


def _server(url: str, api_key: str, settings: Settings, deadline: Deadline, guessing: bool) -> Server:
    http = Http(url, api_key, settings.stall_timeout, deadline)
    is_openai = url.endswith("/v1")
    path, field, name = ("/models", "data", "id") if is_openai else ("/api/tags", "models", "name")
    listing = http.json(url + path, seconds=3 if guessing else 30)
    models = (listing.get(field) or []) if isinstance(listing, dict) and field in listing else None
    if not isinstance(models, list) or not all(isinstance(entry, dict) and name in entry for entry in models):
        kind = "an OpenAI-compatible server" if is_openai else "Ollama"
        hint = "Check the address." if is_openai else "For an OpenAI-compatible server, end the URL in /v1."
        raise ServerDown(f"what answers at {http.shown} is not {kind}", hint)
    return (OpenAiCompatible if is_openai else Ollama)(http, models, settings)


def normal_url(url: str) -> str:
    url = (url if "://" in url else f"http://{url}").rstrip("/")
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL("")
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise BotError(f"`{url}` is not a server's address", f"Write it like http://127.0.0.1:{OLLAMA_PORT}.")
    return url


def ollama_url(host: str) -> str:
    """Reads OLLAMA_HOST as Ollama does: its own port is the default only where no scheme is written."""
    scheme, _, rest = host.strip("\"'").rpartition("://")
    address, slash, path = rest.partition("/")
    if address.count(":") > 1 and not address.startswith("["):
        address = f"[{address}]"
    address = re.sub(r"^(?:0\.0\.0\.0|\[::\]|)(?=:|$)", "127.0.0.1", address, count=1)
    port = "" if scheme or re.search(r":\d+$", address) else f":{OLLAMA_PORT}"
    return normal_url(f"{scheme or 'http'}://{address}{port}{slash}{path}")
