"""`bot demo`. The scripted server stands in for the model; the sample and the pipeline are real."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.checkout import RIGHT, Checkout
from tests.scripted import fenced


def like_a_small_model(body):
    prompt = body["messages"][0]["content"]
    if "slug" in prompt:
        return RIGHT
    if "mean" in prompt:
        return fenced("def mean(numbers):\n    return sum(numbers) / len(numbers) if numbers else 0\n")
    return fenced("def parse_line(line):\n    return [field.strip('\"') for field in line.split(',')]\n")


@pytest.fixture
def anywhere(tmp_path, private_home, monkeypatch):
    """A folder that is no repository, for a user without a git identity, whose settings are for other projects."""
    (private_home / ".gitconfig").write_text("[commit]\ngpgsign = true\n[user]\nuseConfigOnly = true\n")
    (folder := tmp_path / "any where").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("BOT_TEST_CMD", "false")
    return Checkout(folder)


def test_it_ends_with_the_log_and_what_was_refused(anywhere, server, monkeypatch):
    others = [folder for folder in os.get_exec_path() if Path(folder) != Path(sys.executable).parent]
    monkeypatch.setenv("PATH", os.pathsep.join(others))
    server.say(like_a_small_model)
    ran = anywhere.bot("demo", "--attempts", "2")
    assert ran.code == 0, ran
    sample = Checkout(next(anywhere.root.glob("bot-demo-*")))
    log = sample.git("log", "--format=%h %s")
    shown, refused = ran.out.split("git log --oneline\n")[1].split("\nRefused")
    assert shown == log and len(log.splitlines()) == 4
    assert "parse_line, after 2 attempts" in refused and "still fails" in refused
    assert "def count_words" in sample.read("text.py") and "TODO" in sample.read("table.py") and sample.status == ""


def test_a_model_that_writes_nothing_is_no_success(anywhere, server):
    server.say("I cannot help with that.")
    ran = anywhere.bot("demo", "--json", "--attempts", "1")
    assert ran.code == 1 and [task["status"] for task in ran.tasks] == ["failed"] * 3 + ["committed"]
    result = json.loads(ran.out)
    assert result["log"] == Checkout(Path(result["repository"])).git("log", "--format=%h %s").splitlines()


def test_without_a_model_nothing_is_left_behind(anywhere, server):
    ran = anywhere.bot("demo", "--model", "absent")
    assert ran.code == 2 and "has no model `absent`" in ran.err and not list(anywhere.root.iterdir())
