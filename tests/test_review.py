"""`bot apply --review`."""

import pytest

from tests.checkout import RIGHT, RIGHT_LINE, SOLVED, STUB, WRONG
from tests.scripted import fenced

pytestmark = pytest.mark.integration

OTHER_LINE = '    return title.lower().replace(" ", "-")\n'


@pytest.fixture
def review(repo, tmp_path):
    def run(answers):
        (tmp_path / "answers").write_text(answers)
        with (tmp_path / "answers").open() as stream:
            return repo.apply("--review", stdin=stream)

    return run


def test_only_verified_edits_are_shown_and_another_can_be_asked_for(repo, server, review):
    server.say(WRONG, fenced(f"def slug(title):\n{OTHER_LINE}"), RIGHT)
    ran = review("t\nwhat?\nCommit\n")
    assert (ran.code, ran.task["status"], ran.task["attempts"]) == (0, "committed", 3)
    assert f"+{OTHER_LINE}" in ran.err and f"+{RIGHT_LINE}" in ran.err and "+    return title\n" not in ran.err
    assert "witnessed: " in ran.err and repo.git("show", "HEAD:words.py") == SOLVED


def test_a_skipped_edit_changes_nothing_and_can_be_accepted_later(repo, server, review):
    server.say(RIGHT)
    before = repo.state()
    ran = review("s\n")
    assert (ran.code, ran.task["status"], ran.task["reason"]) == (1, "held", "you skipped it")
    assert ran.err.count("[c]ommit") == 1 and repo.state() == before
    assert repo.bot("accept", ran.task["id"]).code == 0 and repo.read("words.py") == SOLVED


@pytest.mark.parametrize(("answers", "reason"), [("q\n", "you quit"), ("", "no answer")])
def test_quitting_or_the_end_of_the_input_leaves_the_other_tasks(repo, server, review, answers, reason):
    repo.commit({"words.py": STUB.replace("    return text", "    # TODO(bot): add a bang\n    return text")})
    server.say(RIGHT)
    before = repo.state()
    ran = review(answers)
    assert [task["status"] for task in ran.tasks] == ["held", "skipped"] and reason in ran.tasks[0]["reason"]
    assert ran.code == 1 and len(server.requests) == 1 and repo.state() == before
