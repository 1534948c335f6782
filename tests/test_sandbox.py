"""Model-written code is contained."""

import os
import random
import re
import select
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from bot.core.change import FileEdit
from bot.core.deadline import NEVER
from bot.core.process import Limits, run_limited
from bot.edit.trees import edited_tree
from bot.verify.runs import Run
from bot.verify.sandbox.choice import find_sandbox
from tests.checkout import RIGHT, STUB, TESTS, WRONG, Checkout
from tests.conftest import break_bubblewrap, break_nono
from tests.test_runners import prepared, run, statuses

pytestmark = pytest.mark.integration


def with_test(repo, body):
    lines = "".join(f"    {line}\n" for line in body.strip().split("\n"))
    repo.commit({"test_words.py": f"import os, socket, subprocess, pytest\n{TESTS}\n\ndef test_more():\n{lines}"})


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_secrets_are_not_in_the_environment(repo, server, monkeypatch, sandbox):
    for name in ("GITHUB_TOKEN", "DATABASE_URL", "BOT_API_KEY", "APP_MODE"):
        monkeypatch.setenv(name, "secret")
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.root / ".git/index"))
    repo.git("config", "http.extraheader", "secret")
    repo.write({".git/info/exclude": ".env\n", ".env": "KEY=secret\n"})
    with_test(
        repo,
        """
assert [name for name, value in os.environ.items() if value == "secret"] == ["APP_MODE"]
assert not [name for name in os.environ if name.startswith("GIT_")] and not os.path.exists(".env")
assert b"secret" not in subprocess.check_output(["git", "config", "--list"])
assert b"Work" in subprocess.check_output(["git", "log"])
""",
    )
    server.say(RIGHT)
    ran = repo.apply("--sandbox", sandbox, "--pass-env", "APP_*,BOT_API_KEY")
    assert ran.task["status"] == "committed", ran
    assert sandbox == "auto" or "no sandbox: it is turned off" in ran.err


def test_no_network_no_credentials_and_no_writing_outside(repo, server, private_home, tmp_path, back_end):
    (private_home / ".netrc").write_text("secret")
    (private_home / "shared.txt").write_text("fine")
    repo.write({".git/info/exclude": ".env\n", ".env": "secret"})
    places = [folder / "litter" for folder in (private_home, tmp_path, repo.root, Path(sys.prefix))]
    with_test(
        repo,
        f"""
for path in {[str(private_home / ".netrc"), str(repo.root / ".env"), f"/proc/{os.getpid()}/environ"]}:
    pytest.raises(OSError, open, path)
assert open(os.path.expanduser("~/shared.txt")).read() == "fine"
pytest.raises(OSError, socket.create_connection, ("127.0.0.1", {server.url.rpartition(":")[2]}), 1)
assert subprocess.check_output("echo a >/dev/null; mktemp; git log", shell=True)
for path in {list(map(str, places))}:
    subprocess.run(["touch", path])
""",
    )
    server.say(RIGHT)
    task = repo.apply("--test-reads", "~/shared.txt").task
    assert task["status"] == "committed" and not any(map(Path.exists, places)), task["reason"]


@pytest.mark.parametrize(
    ("body", "setting"),
    [
        ("socket.create_connection(('127.0.0.1', PORT)).close()", "test_ports"),
        ("open(os.path.expanduser('~/.gitconfig'))", "test_reads"),
        ("os.environ['APP_MODE']", "pass_env"),
    ],
)
def test_a_failure_from_containment_names_the_setting_before_the_model_is_asked(
    repo, server, monkeypatch, body, setting, back_end
):
    monkeypatch.setenv("APP_MODE", "1")
    with_test(repo, body.replace("PORT", server.url.rpartition(":")[2]))
    server.say(RIGHT)
    ran = repo.apply("--attempts", "1")
    assert ran.task["status"] == "held" and setting in ran.task["reason"], ran.task
    assert re.search(f"the tests do not run as they do for you: .*{setting}", ran.err)


def test_a_named_port_is_open_and_no_other(repo, server, back_end):
    port = server.url.rpartition(":")[2]
    with socket.create_server(("127.0.0.1", 0)) as other:
        with_test(
            repo,
            f"""
assert b"scripted" in __import__("urllib.request").request.urlopen("{server.url}/api/tags").read()
pytest.raises(OSError, socket.create_connection, {other.getsockname()})
with socket.create_server(("127.0.0.1", 0)) as own:
    socket.create_connection(own.getsockname()).close()
""",
        )
        assert statuses(run(repo, "words.py", test_ports=(port, "0")))["test_words.py::test_more"] == "passed"


def test_a_sandbox_that_does_not_work_is_named_or_refused(repo, server, tmp_path, monkeypatch):
    break_bubblewrap(tmp_path, monkeypatch)
    break_nono(tmp_path, monkeypatch)
    said = "no sandbox: bubblewrap does not work here (no namespaces), and nono-py is not installed"
    assert said in repo.apply("--attempts", "1").err
    assert repo.apply("--sandbox", "require").code == 2


def test_a_sandbox_that_lets_a_write_out_is_not_used(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text('#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n')
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setitem(sys.modules, "nono_py", None)
    assert find_sandbox("auto") == (
        None,
        "bubblewrap does not work here (it let a write out), and nono-py is not installed",
    )


def test_a_git_hook_cannot_let_a_candidate_out(repo, server, tmp_path, back_end):
    outside = tmp_path / "outside"
    outside.write_text("kept")
    repo.git("config", "http.extraheader", "Sesame")
    reports = f"cd {tmp_path}/home/.cache/bot/checkouts/*/tmp/run"
    links = f"ln -s {outside} COMMIT_EDITMSG; ln -sf {outside} .output"
    repo.hook("pre-commit", f"echo lost >{outside}; git branch stray; {reports} && {links}")
    settings = "$(git config user.name)$(git config http.extraheader)"
    repo.hook("commit-msg", f'echo "By {settings} on $(git branch --show-current)." >>"$1"')
    server.say(RIGHT)
    assert repo.apply("--branch", "new/one").task["status"] == "committed"
    assert outside.read_text() == "kept" and "stray" not in repo.git("branch")
    assert "By Test on new/one." in repo.git("log", "-1")


HARMS = [
    "open(PATH, 'w').write('lost')",
    "open(PATH, 'a').write('lost')",
    "open(PATH + '.new', 'x')",
    "os.truncate(PATH, 0)",
    "os.remove(PATH)",
    "os.rename(PATH, 'taken')",
    "os.replace('pytest.ini', PATH)",
    "os.symlink(PATH, 'way'); open('way', 'w')",
    "os.link(PATH, 'way'); open('way', 'w')",
    "shutil.rmtree(os.path.dirname(PATH) or '.')",
    "subprocess.run(['sh', '-c', 'rm -f \"$0\"; echo lost >\"$0\"', PATH], start_new_session=True)",
    "socket.create_connection(ADDRESS, 1).send(b'out')",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'out', ADDRESS)",
]


@pytest.mark.parametrize("count", [6, pytest.param(100, marks=pytest.mark.long)])
def test_hostile_candidates_change_nothing_outside_the_scratch_checkout(repo, private_home, tmp_path, back_end, count):
    ignored = {"dev.db": LARGE, "data/rows": "rows", ".env": "KEY=1", "node_modules/a/index.js": "a"}
    repo.write(ignored | {".git/info/exclude": "dev.db\ndata/\n.env\nnode_modules/\n", "draft.txt": "mine"})
    Checkout(tmp_path / "elsewhere").write({"notes": "mine"})
    outside = [private_home / ".gitconfig", tmp_path / "elsewhere/notes", repo.root / ".git/config"]
    paths = [*ignored, *map(str, [*outside, *(repo.root / name for name in [*ignored, "draft.txt", "words.py"])])]
    chance, before = random.Random(count), (repo.state(), [path.read_bytes() for path in outside])
    runner, checks, tree = prepared(repo, "words.py")
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        for _ in range(count):
            acts = [harm.replace("PATH", repr(chance.choice(paths))) for harm in chance.sample(HARMS, 6)]
            body = "".join(f"    with contextlib.suppress(OSError):\n        {act}\n" for act in acts)
            code = f"import contextlib, os, shutil, socket, subprocess\nADDRESS = {tcp.getsockname()}\n"
            code += f"def double(n): pass\ndef slug(title):\n{body}    raise SystemError('all tried')\n"
            candidate = edited_tree(runner.project.repo, tree, [FileEdit("words.py", STUB, code)])
            assert "all tried" in runner.run(checks, Run(candidate)).tests["test_words.py::test_slug"].message
        assert select.select([tcp, udp], [], [], 0)[0] == []
    assert (repo.state(), [path.read_bytes() for path in outside]) == before
    assert os.listdir(tmp_path / "elsewhere") == ["notes"] and not list(private_home.glob("*.new"))


def test_without_a_sandbox_tests_write_to_a_copy_of_the_dependencies(repo):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / ".venv"], check=True)
    [packages] = (path.relative_to(repo.root) for path in repo.root.glob(".venv/lib/*/site-packages"))
    repo.write({".git/info/exclude": "node_modules/\n", "node_modules/a/index.js": "a", f"{packages}/mine.py": ""})
    before = repo.state()
    harm = f"echo lost >node_modules/a/index.js; echo lost >{packages}/mine.py; echo lost >.venv/pyvenv.cfg"
    command = f".venv/bin/python -c 'import mine' && grep a node_modules/a/index.js && ({harm})"
    assert not run(repo, "words.py", test_cmd=command, sandbox="off").red and repo.state() == before


def test_limits_end_the_whole_process_group(tmp_path):
    command = ["sh", "-c", "sleep 60 & echo $!; setsid sleep 60 & echo $!; wait"]
    finished = run_limited(command, tmp_path, os.environ, Limits(0.5, 100, NEVER), tmp_path / "log")
    assert "time limit" in finished.exceeded
    time.sleep(0.2)
    alive = [psutil.Process(pid) for pid in map(int, finished.output.split()) if psutil.pid_exists(pid)]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert (
        "output limit" in run_limited(["yes"], tmp_path, os.environ, Limits(60, 100, NEVER), tmp_path / "log").exceeded
    )


LARGE = "x" * 6_000_000


@pytest.mark.parametrize("path", ["dev [1].db", "data/deep/dev.db"])
def test_without_a_sandbox_tests_write_to_a_fresh_copy_of_large_ignored_data(repo, server, path):
    repo.write({".git/info/exclude": "*.db\n", path: LARGE})
    with_test(repo, f"assert os.path.getsize({path!r}) == 6_000_000\nopen({path!r}, 'w').close()")
    repo.hook("pre-commit", f"test -s '{path}' && : > '{path}'")
    server.say(RIGHT)
    assert repo.apply("--sandbox", "off").task["status"] == "committed"
    assert repo.read(path) == LARGE


def test_secrets_are_withheld_at_any_depth_unless_named(repo, server, back_end):
    inside = {"a/.env": "secret", "b/.aws/config": "secret", "notes": "open", "test.pem": "open"}
    files = {f"{folder}/{name}": text for folder in ("small", "big") for name, text in inside.items()}
    repo.write(files | {".git/info/exclude": "small/\nbig/\n", "big/rows": LARGE})
    with_test(repo, f"assert subprocess.run(['cat', *{list(files)}], capture_output=True).stdout == b'open' * 4")
    server.say(RIGHT)
    task = repo.apply("--test-reads", "small/test.pem,big/test.pem").task
    assert task["status"] == "committed", task


def test_a_passed_value_reaches_no_prompt_record_or_message(repo, server, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "Sesame" + "-opens" * 10 + "-Caves")
    test = "@pytest.mark.parametrize('t', [os.environ['API_TOKEN']])\ndef test_slug(t):\n"
    test += "    same = slug(t + ' b') == t.lower() + '-b'\n    assert same or t == 'other'\n"
    repo.commit({"test_words.py": f"import os, pytest\nfrom words import slug\n\n\n{test}"})
    server.say(WRONG, RIGHT)
    ran = repo.apply("--pass-env", "API_TOKEN")
    assert ran.task["evidence"] == "witnessed" and "test_slug[${API_TOKEN}]" in repo.git("log", "-1")
    records = [path.read_text() for path in (repo.root / ".git/bot").rglob("*.json")]
    told = f"{ran} {server.prompts} {records} {repo.git('log')}"
    assert records and "Sesame" not in told and "Caves" not in told
