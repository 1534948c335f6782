"""A real model on a real server: the one at REAL_MODEL_URL, or else the one that the bot finds."""

import os

import pytest

from tests.checkout import STUB


@pytest.mark.model
def test_a_real_model_makes_a_tested_commit(repo, monkeypatch):
    monkeypatch.setenv("BOT_URL", os.environ.get("REAL_MODEL_URL", ""))
    ran = repo.apply()
    print(ran.err, ran.out)
    assert (ran.task["status"], ran.task["evidence"]) == ("committed", "witnessed")
    assert ran.task["tokens"]["output"] > 0 and repo.read("words.py").startswith(STUB[: STUB.index("    # TODO")])
