"""Written requests from end to end: edits, plans, memory, roles and questions."""

import json
import threading

import pytest

from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.core.task import Place
from bot.engine.delivery import DryRun
from bot.engine.session import open_session
from bot.git.repo import Repo
from bot.sources.dispatch import do_request
from bot.sources.requests.answer import OPINION
from tests.checkout import BASICS
from tests.scripted import fenced

SHOP = {
    "prices.py": 'def net(gross):\n    """The price without tax."""\n    return gross - 1\n'
    "\n\ndef free():\n    return 0\n",
    "bill.py": "from prices import net\n\n\ndef total(items):\n    return sum(net(item) for item in items)\n",
    "test_shop.py": "from bill import total\n\n\ndef test_total():\n    assert total([2, 3]) == 3\n",
}
NET_NONE = fenced("def net(gross):\n    if gross is None:\n        return 0\n    return gross - 1\n")


@pytest.mark.integration
def test_a_named_function_is_edited_and_the_next_request_goes_on_from_it(empty, server):
    empty.commit(BASICS | SHOP)
    server.say(fenced("def net(gross):\n    return max(0, gross - 1)\n"), NET_NONE)
    first = empty.apply("-m", "make net never return a negative number", "--no-second-opinion").task
    assert (first["status"], first["path"], first["symbol"]) == ("committed", "prices.py", "net")
    second = empty.apply("-m", "also handle None", "--no-second-opinion").task
    assert (second["status"], second["symbol"], len(server.requests)) == ("committed", "net", 2)
    assert "gross is None" in empty.git("show", "HEAD:prices.py")


def test_an_edit_that_returns_where_it_was_asked_to_raise_does_not_count(empty, server):
    empty.commit(BASICS | SHOP)
    guard = "def net(gross):\n    if gross < 0:\n        {}\n    return gross - 1\n"
    server.say(fenced(guard.format("return None")), fenced(guard.format("raise ValueError")))
    assert empty.apply("-m", "net should raise ValueError if gross is negative").task["status"] == "committed"
    assert len(server.prompts) == 3 and "None" not in empty.read("prices.py")


def test_a_plan_is_one_commit_and_later_steps_see_new_signatures(empty, server):
    empty.commit(BASICS | SHOP)
    start = empty.head
    server.say(
        fenced("def net(gross, tax):\n    return gross - tax\n"),
        "I cannot.",
        fenced("def total(items):\n    return sum(net(item, 1) for item in items)\n"),
    )
    ran = empty.apply("-m", "add a tax parameter to net and update its callers", "--no-second-opinion")
    assert (ran.task["status"], ran.task["attempts"]) == ("committed", 2), ran
    assert len(server.prompts) == 3 and "prices.py now has `def net(gross, tax)`" in server.prompts[2]
    assert empty.git("diff", "--name-only", start).split() == ["bill.py", "prices.py"]
    assert empty.git("rev-parse", "HEAD^").strip() == start


def test_a_plan_with_one_wrong_step_changes_nothing(empty, server):
    empty.commit(BASICS | SHOP)
    before = empty.state()
    server.say(NET_NONE, fenced("def total(items):\n    return 0\n"))
    ran = empty.apply("-m", "make net handle None, and make total skip None", "--attempts", "1")
    assert ran.task["status"] == "failed" and empty.state() == before


def test_a_step_creates_a_file(empty, server):
    empty.commit(BASICS | SHOP)
    helper = fenced("def rounded(n):\n    return round(n, 2)\n")
    caller = fenced("def total(items):\n    return rounded(sum(net(item) for item in items))\n")
    server.say(*[helper, caller] * 3)
    ran = empty.apply("-m", "Create money.py with a function rounded(n), and use it in total")
    assert ran.task["status"] == "committed", ran
    assert empty.read("money.py") == "def rounded(n):\n    return round(n, 2)\n" and empty.status == ""
    assert "from money import rounded\n" in empty.read("bill.py")


def test_independent_steps_run_side_by_side_where_the_server_has_slots(empty, server):
    empty.commit(BASICS | SHOP)
    server.routes["/props"] = {"default_generation_settings": {"n_ctx": 4096}, "total_slots": 2}
    both = threading.Barrier(2, timeout=20)

    def reply(body):
        both.wait()
        if "def free" in body["messages"][0]["content"]:
            return fenced("def free():\n    return 0.0\n")
        return fenced("def total(items):\n    return float(sum(net(item) for item in items))\n")

    server.say(reply)
    ran = empty.apply("-m", "make free and total return a float", "--url", f"{server.url}/v1", "--attempts", "1")
    assert ran.task["status"] == "held" and "no test runs" in ran.task["reason"]  # no test runs `free`
    assert "+    return 0.0" in ran.task["diff"] and "+    return float(" in ran.task["diff"]


def test_a_review_comments_lines_fix_the_target(empty, server):
    empty.commit(BASICS | SHOP)
    server.say(NET_NONE)
    repo = Repo(empty.root)
    with open_session(repo, Settings(url=server.url), Progress(), "test") as session:
        do_request(session, "handle None like `total`", DryRun(repo.tree("HEAD")), [Place("prices.py", 2, 3)])
    assert [(outcome.task.symbol, outcome.evidence) for outcome in session.outcomes] == [("net", "exercised")]


def test_a_question_changes_nothing_whatever_the_model_replies(empty, server):
    empty.commit(BASICS | SHOP)
    empty.write({"bill.py": SHOP["bill.py"] + "# what does total add up AI?\n"})
    before = empty.state()
    server.say(NET_NONE)
    for arguments in (["-m", "why does net subtract 1"], []):
        ran = empty.apply(*arguments)
        assert (ran.code, ran.task["status"]) == (0, "answered") and "Source: " in ran.task["answer"]
    assert empty.state() == before


def test_ask_counts_lines_without_a_server_and_uses_the_plan_model_otherwise(empty, server):
    empty.commit(SHOP)
    assert empty.bot("ask", "How many lines are in prices.py?").out == "prices.py has 7 lines (prices.py:7).\n"
    assert not server.headers
    server.models.append({"name": "thinker:14b"})
    server.say("It takes off the tax.")
    ran = empty.bot("ask", "rename net to gross", "--plan-model", "thinker:14b", "--model", "scripted", "--json")
    assert ran.task["answer"] == "It takes off the tax.\nSource: net (prices.py:1)\n" + OPINION and empty.status == ""
    assert [body["model"] for body in server.requests] == ["thinker:14b"]
    ran = empty.bot("ask", "how long is price.py", "--json")
    assert ran.code == 2 and "prices.py" in json.loads(ran.out)["error"]["hint"]


@pytest.mark.model
def test_a_real_model_answers_from_the_code(empty, monkeypatch):
    monkeypatch.delenv("BOT_URL")
    empty.commit({"a.py": "def check(n):\n    if n < 0:\n        raise OverflowError\n"})
    ran = empty.bot("ask", "Which exception does check raise?", "--json")
    assert "OverflowError" in ran.task["answer"].splitlines()[0] and ran.task["tokens"]["output"]
