"""An edit that no test asks for waits for a second sample that behaves alike."""

import pytest

from tests.checkout import BASICS
from tests.conftest import needs_sandbox

pytestmark = needs_sandbox
SOURCE = "def mean(values):\n    # bot: handle an empty list\n    return sum(values) / len(values)\n"
RIGHT = "    return sum(values) / len(values) if values else 0\n"
ALSO_RIGHT = "    if not values:\n        return 0.0\n    return sum(values) / len(values)\n"
WRONG = "    return sum(values) / len(values) if values else None\n"


@pytest.fixture
def green(empty):
    tests = "from stats import mean\n\n\ndef test_mean():\n    assert mean([1, 3]) == 2\n"
    empty.commit(BASICS | {"stats.py": SOURCE, "test_stats.py": tests})
    return empty


def test_two_samples_that_behave_alike_outvote_the_first(green, server):
    server.say(WRONG, RIGHT, ALSO_RIGHT)
    ran = green.apply()
    assert (ran.task["status"], ran.task["evidence"], ran.task["attempts"]) == ("committed", "exercised", 3)
    assert green.read("stats.py").endswith(RIGHT) and len(set(server.prompts)) == 1


def test_samples_that_disagree_are_held_with_the_call_that_shows_it(green, server):
    server.say(WRONG, RIGHT)
    ran = green.apply("--attempts", "2")
    assert ran.task["status"] == "held"
    assert "with values=[] it gives None, but in another sample it gives 0" in ran.task["reason"]


def test_an_edit_must_return_what_the_comment_says(green, server):
    green.commit({"stats.py": SOURCE.replace("handle an empty list", "return 0 for an empty list")})
    server.say(WRONG)
    assert green.apply("--attempts", "2").task["reason"] == "the code must return 0"


def test_samples_that_both_behave_as_before_confirm_nothing(green, server):
    server.say(
        "    total = sum(values)\n    return total / len(values)\n", "    return 1.0 * sum(values) / len(values)\n"
    )
    ran = green.apply("--attempts", "2")
    assert ran.task["status"] == "held" and "behaves as the old code did" in ran.task["reason"]


def test_a_new_parameter_that_matters_is_new_behaviour(green, server):
    green.commit({"stats.py": SOURCE.replace("handle an empty list", "add a `scale` argument")})
    bodies = ("scale * sum(values) / len(values)", "sum(values) * scale / len(values)")
    server.say(*(f"def mean(values, scale=1):\n    return {body}\n" for body in bodies))
    assert green.apply("--attempts", "2").task["status"] == "committed"


def test_unreadable_samples_are_no_objection(green, server):
    server.say(RIGHT, "No.")
    assert green.apply("--attempts", "2").task["status"] == "committed"


def test_a_refactoring_that_keeps_behaviour_needs_no_second_sample(green, server):
    green.commit({"stats.py": SOURCE.replace("handle an empty list", "make this more readable")})
    server.say("    total = sum(values)\n    return total / len(values)\n")
    assert green.apply().task["status"] == "committed" and len(server.requests) == 1
