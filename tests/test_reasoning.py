"""Reasoning is told from the answer, has a budget of its own, and no draft in it is used."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.settings import Settings
from bot.model.client import Model
from bot.model.reasoning import Transcript
from bot.model.server import Message, Request
from tests.checkout import RIGHT, SOLVED
from tests.scripted import Raw, fenced

REQUEST = Request((Message("user", "hi"),), 5)
DRAFT = "A first idea:\n" + fenced('def slug(title):\n    return "a-b"\n') + "No, that suits one input only."
TAGS = [
    ("<think>\n", "\n</think>\n\n"),
    ("", "\n</think>\n\n"),
    ("", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
]


def model(server, suffix="", **settings):
    return Model(Settings(url=server.url + suffix, **settings))


@given(st.sampled_from(TAGS), st.integers(1, 9))
def test_no_part_of_a_draft_counts_as_an_answer_however_it_is_cut(tags, size):
    reply, transcript = DRAFT.join(tags) + RIGHT, Transcript("", answers_at_once=False)
    for start in range(0, len(reply), size):
        transcript.add(reply[start : start + size])
        assert transcript.is_in_doubt or "a-b" not in transcript.answer
    assert transcript.answer == RIGHT and not transcript.is_in_doubt


@pytest.mark.parametrize("reply", ["It strips </think> from a reply.", fenced('x = text.split("</think>")\n')])
def test_a_tag_that_the_code_has_is_not_a_tag(reply):
    transcript = Transcript('END = "</think>"', answers_at_once=False)
    transcript.add(reply)
    assert transcript.answer == reply


def test_the_answer_is_committed_and_not_the_draft_which_passes_too(repo, server):
    server.say(DRAFT.join(TAGS[1]) + RIGHT)
    assert repo.apply().task["attempts"] == 1 and repo.read("words.py") == SOLVED


@pytest.mark.parametrize("field", ["thinking", "reasoning_content", "reasoning"])
def test_each_servers_reasoning_field_has_its_own_budget(server, field):
    def event(**delta):
        return json.dumps({"message": delta} if field == "thinking" else {"choices": [{"delta": delta}]})

    server.say(Raw([event(**{field: f" {n}"}) for n in range(30)] + [event(content=f"{n} ") for n in range(20)]))
    suffix = "" if field == "thinking" else "/v1"
    reply = model(server, suffix).ask(REQUEST)
    assert (reply.text, reply.ending, reply.reasoning_tokens) == ("0 1 2 3 4 5 ", "length", 30)
    reply = model(server, suffix, reasoning_tokens=10).ask(REQUEST)
    assert (reply.text, reply.ending) == ("", "reasoning")


@pytest.mark.parametrize("opener", ["<think>", ""])
def test_ask_never_prints_reasoning_that_was_cut_off(repo, server, opener):
    server.say(opener + " ".join(f"Maybe it is {n}." for n in range(100)))
    out = repo.bot("ask", "what does shout do", "--reasoning-tokens", "20").out
    assert "still reasoning" in out and "Maybe" not in out and "text.upper()" in out


def test_prose_is_cut_short_only_once_the_model_has_been_seen_not_to_reason(server):
    server.say("It is one two three four five six seven.")
    asked = model(server)
    assert [asked.ask(REQUEST).ending for _ in range(2)] == ["stop", "length"]


@pytest.mark.parametrize(
    ("architecture", "capabilities", "think", "sent"),
    [("gptoss", ["thinking"], False, "low"), ("a", ["thinking"], True, True), ("a", [], True, False)],
)
def test_ollama_gets_a_switch_that_the_model_takes(server, architecture, capabilities, think, sent):
    server.shown = {"model_info": {"general.architecture": architecture}, "capabilities": ["completion", *capabilities]}
    model(server, think=think).ask(REQUEST)
    assert server.requests[0]["think"] == sent


def test_reasoning_that_used_up_its_room_is_not_asked_for_again(server):
    server.shown["capabilities"] = ["completion", "thinking"]
    server.say("<think>" + " ".join(map(str, range(50))), "a")
    asked = model(server, think=True, reasoning_tokens=10)
    assert [asked.ask(REQUEST).ending for _ in range(2)] == ["reasoning", "stop"]
    assert [body["think"] for body in server.requests] == [True, False]


def test_a_server_that_refuses_the_switch_is_asked_without_it(server):
    server.say(lambda body: Raw(['{"error": "unknown: reasoning_effort"}'], 400) if "reasoning_effort" in body else "a")
    asked = model(server, "/v1")
    assert [asked.ask(REQUEST).text for _ in range(2)] == ["a", "a"]
    assert [body.get("reasoning_effort") for body in server.requests] == ["none", None, None]


def test_doctor_names_a_model_that_cannot_stop_reasoning(repo, server):
    server.say(" ".join(f"Step {n}." for n in range(50)) + "</think> 6, 7, 8")
    found = {check["topic"]: check for check in json.loads(repo.bot("doctor", "--json").out)["checks"]}
    assert [found[topic]["status"] for topic in ("thinking", "speed", "prefill")] == ["warning", "ok", "ok"]
