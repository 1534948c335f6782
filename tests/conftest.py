import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from bot.verify.sandbox.choice import find_sandbox
from tests.checkout import BASICS, STUB, TESTS, Checkout
from tests.scripted import ScriptedServer

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("quick")

needs_sandbox = pytest.mark.skipif(not find_sandbox("auto")[0], reason="no sandbox works here")


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test sees the developer's settings, and none reaches a server that it did not start."""
    for name in list(os.environ):
        if name.startswith(("BOT_", "GIT_", "XDG_", "OLLAMA_", "PRE_COMMIT", "VIRTUAL_ENV", "CONDA_", "GITHUB_")):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[protocol.file]\nallow = always\n")
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup"))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("BOT_TRACEBACK", "1")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or every start compiles the bot again
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return home


@pytest.fixture(params=["bubblewrap", "nono"])
def back_end(request, private_home, tmp_path, monkeypatch):
    """Each sandbox in turn. A `bwrap` that fails, as it does on a stock Ubuntu, leads to the second."""
    if request.param == "nono":
        break_bubblewrap(tmp_path, monkeypatch)
    sandbox, reason = find_sandbox("auto")
    if not sandbox or sandbox.mounts != (request.param == "bubblewrap"):
        pytest.skip(reason or "bubblewrap does not work here")
    return request.param


def break_bubblewrap(tmp_path, monkeypatch):
    (folder := tmp_path / "broken").mkdir()
    (folder / "bwrap").write_text("#!/bin/sh\necho no namespaces >&2; exit 1\n")
    (folder / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def break_nono(tmp_path, monkeypatch):
    """The bot finds no module that `sys.modules` has as None."""
    (folder := tmp_path / "site").mkdir()
    (folder / "sitecustomize.py").write_text("import sys\nsys.modules['nono_py'] = None\n")
    monkeypatch.setenv("PYTHONPATH", str(folder))


@pytest.fixture
def server(private_home, monkeypatch):
    scripted = ScriptedServer()
    monkeypatch.setenv("BOT_URL", scripted.url)
    yield scripted
    scripted.close()


@pytest.fixture
def empty(tmp_path, server):
    """A repository without commits."""
    return Checkout(tmp_path / "project").init()


@pytest.fixture
def repo(empty):
    """A pytest project with one stub to fill in, and one test that fails for it."""
    empty.commit(BASICS | {"words.py": STUB, "test_words.py": TESTS})
    return empty
