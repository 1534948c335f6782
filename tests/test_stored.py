"""What a released version stored must open in every later one. The files in `stored/` never change."""

from pathlib import Path

from tests.checkout import SOLVED


def test_an_edit_held_in_format_1_can_be_shown_and_accepted(repo):
    run = (Path(__file__).parent / "stored/format-1-run.json").read_bytes()
    repo.write({".git/bot/format": "1\n", ".git/bot/runs/1.json": run})
    held = repo.bot("log", "--json").task
    assert (held["status"], held["attempts"]) == ("held", 2) and "Attempt 1" in repo.bot("show", held["id"]).out
    assert repo.bot("accept", held["id"]).code == 0 and repo.git("show", "HEAD:words.py") == SOLVED
