"""Replies recorded from SmolLM2-1.7B-Instruct (Q4_K_M, Ollama 0.24), at most 130 tokens each.

The expected edit or refusal beside each is model-labelled.
"""

import json
from pathlib import Path

import pytest

from bot.core.errors import Rejected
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
