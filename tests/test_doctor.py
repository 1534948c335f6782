"""`bot doctor` reports what a server does, not what it says."""

import json
import re

import psutil
import pytest

from tests.checkout import SOLVED
from tests.scripted import Raw, fenced

DIFF = '--- a/greeting.py\n+++ b/greeting.py\n@@ -2 +2 @@\n-    text = "Hello, " + name\n+    text = "Hi, " + name\n'
CALL = {"function": {"name": "find_definition", "arguments": {"name": "parse_date"}}}


def able(body):
    prompt = body["messages"][0]["content"]
    if "tools" in body:
        return Raw([json.dumps({"message": {"tool_calls": [CALL]}, "done": True})])
    if "format" in body:
        return '{"hue": "teal"}'
    if "secret" in prompt:
        return re.search(r"\d+", prompt)[0]
    return fenced(DIFF, "diff") if "diff" in prompt else " 6, 7, 8, 9, 10, 11, 12"


def feeble(body):
    if "tools" in body:
        return Raw(['{"error": "does not support tools"}'], 400)
    return "1, 2, 3"


def checks(ran):
    return {check["topic"]: check for check in json.loads(ran.out)["checks"]}


def test_an_able_model_and_a_green_suite(repo, server):
    repo.commit({"words.py": SOLVED})
    server.say(able)
    before = repo.state()
    ran = repo.bot("doctor", "--json")
    found = checks(ran)
    assert list(found) == [
        "git",
        "sandbox",
        "tests",
        "server",
        "thinking",
        "speed",
        "window",
        "prefill",
        "diffs",
        "json",
        "tools",
    ]
    assert ran.code == 0 and {check["status"] for topic, check in found.items() if topic != "sandbox"} == {"ok"}
    assert "2 passed" in found["tests"]["text"] and found["tools"]["text"] == "native calls work"
    assert found["diffs"]["text"] == "a one-line diff applied" and repo.state() == before


def test_advertised_capabilities_count_for_nothing(repo, server):
    server.models = [{"name": "coder:7b"}]
    server.shown["capabilities"] = ["completion", "tools"]
    server.say(feeble)
    report, _, advice = repo.bot("doctor").out.partition("What to change:")
    assert {"tests", "window", "prefill", "diffs", "json"} <= set(re.findall(r"(?m)^warning (\w+)", report))
    assert "no native calls" in report and "test_slug failed" in report
    assert "Set edit_format to function." in advice


def test_a_very_slow_model_gets_no_further_trials_and_swapping_is_not_guessed(repo, server):
    server.say("Five.", Raw(['{"message": {"content": "1"}}', 0.9, '{"message": {"content": ","}}', '{"done": true}']))
    swapped_in = psutil.swap_memory().sin
    topic, last = list(checks(repo.bot("doctor", "--json")).items())[-1]
    assert (topic, last["status"], len(server.requests)) == ("speed", "warning", 2)
    assert "swaps" not in last["text"] or psutil.swap_memory().sin > swapped_in


def test_every_fault_is_named_in_one_run(empty, server):
    empty.commit({"a.py": "x = 1\n"})
    server.models = []
    ran = empty.bot("doctor", "--json")
    assert ran.code == 1 and checks(ran)["tests"]["status"] == "failed"
    assert "ollama pull" in checks(ran)["server"]["advice"]


@pytest.mark.model
def test_a_real_model(repo, monkeypatch):
    monkeypatch.delenv("BOT_URL")
    found = checks(repo.bot("doctor", "--json"))
    assert [found[topic]["status"] for topic in ("server", "speed", "json")] == ["ok"] * 3, found
