"""Replies recorded from SmolLM2-1.7B-Instruct and SmolLM3-3B (both Q4_K_M, on Ollama 0.24).

SmolLM3's reasoning was off, asked for, or forced by a template that writes the opening tag.
The expected edit, answer or refusal beside each reply is model-labelled.
"""

import json
from pathlib import Path

import pytest

from bot.core.errors import Rejected
from tests.checkout import STUB
from tests.editing import edited
from tests.scripted import Raw

RECORDED = [json.loads(line) for line in (Path(__file__).parent / "recorded/smollm2-1.7b.jsonl").open()]


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["asked"])
def test_a_real_reply(case):
    if "edited" in case:
        assert edited(case["source"], case["reply"], prefill=case["prefill"]) == case["edited"]
    else:
        with pytest.raises(Rejected) as refusal:
            edited(case["source"], case["reply"], prefill=case["prefill"])
        assert case["refused"] in str(refusal.value)


def test_a_function_before_a_backwards_diff_and_a_cut_off_lecture_is_committed(repo, server):
    case = RECORDED[0]
    assert (case["asked"], case["ending"]) == ("diff", "length")
    server.say(Raw([json.dumps({"message": {"content": case["reply"]}, "done": True, "done_reason": "length"})]))
    ran = repo.apply("--edit-format", "diff")
    assert (ran.task["status"], ran.task["attempts"]) == ("committed", 1) and repo.read("words.py") == case["edited"]


RUNS = [json.loads(line) for line in (Path(__file__).parent / "recorded/smollm3-3b.jsonl").open()]


def stream(reply):
    events = [{"message": {field: piece}} for field in ("thinking", "content") for piece in reply[field]]
    return Raw([*map(json.dumps, events + [{"done": True, "done_reason": reply["ending"]}] * bool(reply["ending"]))])


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run['mode']} {' '.join(run['command'][:2])}")
def test_a_model_that_can_reason(repo, server, run):
    if "-m" in run["command"]:
        repo.commit({"words.py": "".join(line for line in STUB.splitlines(True) if "TODO" not in line)})
    server.say(*map(stream, run["replies"]))
    ran = repo.bot(*run["command"])
    assert ran.code == 0 and len(server.requests) == len(run["replies"])
    assert ran.out.startswith(f"{run['answer']}\n") if "answer" in run else repo.read("words.py") == run["edited"]
