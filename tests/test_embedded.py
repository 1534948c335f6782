"""The embedded model, through real mistralrs and the hub's real client; and when it is chosen."""

import os
import signal
import socket
import time
from contextlib import closing

import psutil
import pytest

from bot.core.deadline import NEVER, Deadline
from bot.core.errors import BotError, OutOfTime
from bot.core.progress import Progress
from bot.core.settings import Settings, cache_folder
from bot.model import discover
from bot.model.embedded.choice import DEFAULTS, NotPrepared, is_installed
from bot.model.embedded.weights import Weights
from bot.model.server import Message, Request
from tests.tiny_model import Hub, model_files

NAME = DEFAULTS[1]
needs_extra = pytest.mark.skipif(not is_installed(), reason="the extra `embedded` is not installed")


@pytest.fixture(autouse=True)
def hub(private_home, monkeypatch):
    """The only hub that these tests can reach, and nothing listens on the usual ports."""
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    with closing(Hub(NAME.removeprefix("hf:"))) as hub, socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setattr(discover, "USUAL_URLS", (f"http://127.0.0.1:{silent.getsockname()[1]}",))
        yield hub


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "my model").mkdir()
    for name, data in model_files().items():
        (folder / name).write_bytes(data)
    return folder


def connect(deadline=NEVER, progress=None, **settings):
    return discover.connect(Settings(**settings), deadline, progress or Progress())


def reply(server, prefill="", max_tokens=20):
    return server.stream(Request((Message("user", "hello"),), max_tokens, prefill), 60)


def text(server, prefill=""):
    return "".join(chunk.text for chunk in reply(server, prefill))


def workers(process=None):
    children = (process or psutil.Process()).children()
    return [child for child in children if child.status() != "zombie" and "worker.py" in " ".join(child.cmdline())]


def test_the_first_usual_port_with_a_model_wins(server, monkeypatch, hub):
    monkeypatch.setattr(discover, "USUAL_URLS", (*discover.USUAL_URLS, hub.url, f"{server.url}/v1"))
    assert connect(api_key="secret").info.place == f"{server.url}/v1"
    assert not any("Authorization" in headers for headers in server.headers)


def test_with_neither_server_nor_extra_the_error_gives_the_command_for_each(monkeypatch):
    monkeypatch.setattr(discover, "is_installed", lambda: False)
    with pytest.raises(BotError, match="no model server") as raised:
        connect()
    assert "`ollama serve`" in raised.value.hint and "pip install '.[embedded]'" in raised.value.hint


def test_what_the_user_named_is_never_replaced_by_the_default(hub):
    for settings in ({"model": "qwen2.5-coder:3b"}, {"url": discover.USUAL_URLS[0]}):
        with pytest.raises(discover.ServerDown):
            connect(**settings)
    assert hub.requests == []


def test_a_repository_can_name_neither_a_download_nor_a_folder(hub, folder):
    for model in (NAME, NAME.upper(), str(folder)):
        with pytest.raises(BotError, match="repository's config"):
            connect(model=model, from_repository=frozenset(["model"]))
    assert hub.requests == [] and not cache_folder().exists()


@needs_extra
def test_a_run_with_a_time_budget_sets_nothing_up(hub, folder, server, monkeypatch):
    server.models = []  # a server without a model is as good as none
    monkeypatch.setattr(discover, "USUAL_URLS", (server.url,))
    for model in ("", NAME, str(folder)):
        with pytest.raises(NotPrepared):
            connect(Deadline.after(60), model=model)
    with pytest.raises(NotPrepared):  # nor does one that cannot show progress
        discover.connect(Settings(), NEVER)
    assert hub.requests == [] and not cache_folder().exists()


@needs_extra
def test_the_second_default_is_downloaded_once_and_then_serves_anyone(hub, capfd, monkeypatch):
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1500000000")
    notes, progress = [], Progress()
    progress.note = notes.append
    assert connect(progress=progress).info.name == NAME
    assert any("refuses Qwen/" in note for note in notes) and any("2 MB" in note for note in notes)
    assert not any(request.endswith((".py", ".bin")) for request in hub.requests)
    assert not Weights(NAME).source.exists()
    hub.requests.clear()
    assert text(connect(Deadline.after(60))) == "ok"
    assert connect(model=NAME, from_repository=frozenset(["model"])).info.name == NAME
    assert hub.requests == [] and capfd.readouterr() == ("", "")


@needs_extra
def test_replies_continue_a_prefill_and_stop_when_closed(folder):
    earlier = workers()
    server = connect(model=str(folder), window=100_000)
    assert (server.info.name, server.count("héllo"), server.count("")) == ("my model", 6, 0)
    assert server.info.billions == pytest.approx(591_104e-9)
    chunks = list(reply(server, "def f():"))
    assert "".join(chunk.text for chunk in chunks) == "\n\t1" and chunks[-1].finish == "stop"
    assert chunks[-1].prompt_tokens == len("hello") + 1 + len(">def f():")
    assert list(reply(server, "x"))[-1].finish == "length"

    with closing(reply(server, "x", 90_000)) as endless:
        assert next(endless).text == "y"
    (worker,) = set(workers()) - set(earlier)
    time.sleep(0.3)
    assert worker.cpu_percent(0.3) < 10 and text(server) == "ok"

    with closing(reply(server, "x", 90_000)) as endless, pytest.raises(BotError, match="process ended"):
        next(endless)
        worker.kill()
        list(endless)
    assert text(server) == "ok"
    with pytest.raises(OutOfTime):
        connect(Deadline.after(0), model=str(folder)).load()


@needs_extra
def test_damaged_or_outdated_weights_are_made_anew(folder):
    connect(model=str(folder))
    weights = Weights(str(folder))
    kept = next(weights.quantised.glob("*.uqff"))
    kept.write_bytes(bytes(kept.stat().st_size))
    with pytest.raises(BotError, match="do not load"):
        connect(model=str(folder)).load()
    assert text(connect(model=str(folder))) == "ok"
    os.utime(folder / "model.safetensors", (0, 0))
    assert not weights.is_ready()


@needs_extra
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_download_leaves_no_process_and_does_no_harm(repo, hub, how):
    hub.stalls = True
    process = repo.start("apply", "--model", NAME)
    assert hub.stalled.wait(60)
    (worker,) = workers(psutil.Process(process.pid))
    process.send_signal(how)
    assert "downloading" in process.communicate()[1]
    deadline = Deadline.after(20)
    while worker.is_running() and worker.status() != "zombie":
        deadline.check()
        time.sleep(0.05)
    assert not Weights(NAME).is_ready()
    hub.stalls = False
    assert text(connect(model=NAME)) == "ok" and not list(cache_folder().rglob("*.incomplete"))


@needs_extra
def test_what_is_no_chat_model_is_refused_by_name(folder, tmp_path):
    (folder / "tokenizer_config.json").write_text("{}")
    for model, cause in [
        (str(folder), "no chat template"),
        (str(tmp_path / "model.gguf"), "no model folder"),
        ("hf:../etc", "no model's name"),
        ("hf:nobody/nothing", "the hub refuses nobody/nothing"),
    ]:
        with pytest.raises(BotError, match=cause):
            connect(model=model)
