"""Model-written code is contained."""

import os
import sys
import time

import psutil
import pytest

from bot.core.deadline import NEVER
from bot.core.process import Limits, run_limited
from tests.checkout import RIGHT, TESTS, WRONG
from tests.conftest import needs_sandbox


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


@needs_sandbox
def test_no_network_no_credentials_and_no_writing_outside(repo, server, private_home, tmp_path):
    (private_home / ".netrc").write_text("secret")
    (private_home / "shared.txt").write_text("fine")
    with_test(
        repo,
        f"""
assert not os.path.exists({str(private_home / ".netrc")!r})
assert open({str(private_home / "shared.txt")!r}).read() == "fine"
with pytest.raises(OSError):
    socket.create_connection(("127.0.0.1", {server.url.rpartition(":")[2]}), 1)
assert not os.access("/usr", os.W_OK) and not os.access({sys.prefix!r}, os.W_OK)
for path in {[str(folder / "litter") for folder in (private_home, tmp_path, repo.root)]}:
    open(path, "w").close()
""",
    )
    server.say(RIGHT)
    assert repo.apply("--test-reads", "~/shared.txt").task["status"] == "committed"
    assert not any((folder / "litter").exists() for folder in (private_home, tmp_path, repo.root))


@needs_sandbox
@pytest.mark.parametrize(
    ("body", "setting"),
    [
        ("socket.create_connection(('127.0.0.1', PORT)).close()", "--sandbox off"),
        ("open(os.path.expanduser('~/.gitconfig'))", "test_reads"),
        ("os.environ['APP_MODE']", "pass_env"),
    ],
)
def test_a_failure_from_containment_names_the_setting(repo, server, monkeypatch, body, setting):
    monkeypatch.setenv("APP_MODE", "1")
    with_test(repo, body.replace("PORT", server.url.rpartition(":")[2]))
    server.say(RIGHT)
    ran = repo.apply()
    assert ran.task["status"] == "held" and setting in ran.task["reason"]


def test_a_sandbox_that_does_not_work_is_named_or_refused(repo, server, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho no namespaces >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert "no sandbox: bubblewrap does not work here (no namespaces)" in repo.apply("--attempts", "1").err
    assert repo.apply("--sandbox", "require").code == 2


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


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_secrets_are_withheld_at_any_depth_unless_named(repo, server, sandbox):
    inside = {"a/.env": "secret", "b/.aws/config": "secret", "notes": "open", "test.pem": "open"}
    files = {f"{folder}/{name}": text for folder in ("small", "big") for name, text in inside.items()}
    repo.write(files | {".git/info/exclude": "small/\nbig/\n", "big/rows": LARGE})
    with_test(repo, f"assert subprocess.run(['cat', *{list(files)}], capture_output=True).stdout == b'open' * 4")
    server.say(RIGHT)
    task = repo.apply("--sandbox", sandbox, "--test-reads", "small/test.pem,big/test.pem").task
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
