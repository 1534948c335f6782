"""An edit that no test asks for waits for a second sample that behaves alike."""

import pytest

from tests.checkout import BASICS
from tests.scripted import fenced

pytestmark = pytest.mark.integration

SOURCE = "def mean(values):\n    # bot: handle an empty list\n    return sum(values) / len(values)\n"
RIGHT = "    return sum(values) / len(values) if values else 0\n"
ALSO_RIGHT = "    if not values:\n        return 0.0\n    return sum(values) / len(values)\n"
WHOLE = fenced(f"def mean(values):\n{RIGHT}")
WRONG = "    return sum(values) / len(values) if values else None\n"


CALL = "mean([]): raised ZeroDivisionError, now returns 0"


@pytest.fixture
def green(empty):
    tests = "from stats import mean\n\n\ndef test_mean():\n    assert mean([1, 3]) == 2\n"
    empty.commit(BASICS | {"stats.py": SOURCE, "test_stats.py": tests})
    return empty


def test_it_takes_three_samples_that_behave_alike_to_outvote_the_first(green, server):
    server.say(WRONG, RIGHT, ALSO_RIGHT, WHOLE)
    ran = green.apply()
    assert (ran.task["status"], ran.task["evidence"], ran.task["attempts"]) == ("committed", "exercised", 4)
    assert green.read("stats.py").endswith(RIGHT)
    assert len({body["messages"][0]["content"] for body in server.requests}) == 1


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_samples_that_disagree_are_held_with_the_call_that_shows_it(green, server, sandbox):
    server.say(WRONG, RIGHT)
    ran = green.apply("--attempts", "2", "--sandbox", sandbox)
    assert ran.task["status"] == "held"
    assert "mean([]) returns None, but in another sample returns 0" in ran.task["reason"]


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


def test_the_second_sample_starts_with_the_task_as_a_comment_that_is_not_kept(green, server):
    server.say(WRONG, " of values\n" + RIGHT, ALSO_RIGHT)
    assert green.apply().task["status"] == "committed"
    assert server.prompts[1] == server.prompts[0] + "\n    # handle an empty list"
    assert green.read("stats.py") == "def mean(values):\n" + RIGHT


def test_a_task_with_several_parts_needs_three_samples_and_one_is_led_by_its_last_part(green, server):
    green.commit({"stats.py": SOURCE.replace("an empty list", "an empty list, and keep the rest")})
    server.say(RIGHT, ALSO_RIGHT, WHOLE)
    task = green.apply().task
    assert (task["status"], task["attempts"]) == ("committed", 3)
    assert server.prompts[1] == server.prompts[0] + "\n    # keep the rest"


def test_without_a_sandbox_made_up_arguments_can_touch_no_file(green, server, tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("kept")
    server.say(f"    if not values:\n        open({str(precious)!r}, 'w').close()\n{RIGHT}")
    green.apply("--attempts", "2", "--sandbox", "off")
    assert len(server.requests) == 2 and precious.read_text() == "kept"


@pytest.mark.integration
def test_an_edit_that_waited_for_a_green_suite_needs_a_second_sample_too(green, server):
    stub = "def two():\n    # bot: write it\n    raise NotImplementedError\n"
    green.commit({"two.py": stub, "test_two.py": "from two import two\n\n\ndef test():\n    assert two() == 2\n"})
    means = iter([WRONG, RIGHT, ALSO_RIGHT, WHOLE])
    server.say(lambda body: next(means) if "mean" in body["messages"][0]["content"] else "    return 2\n")
    assert [task["status"] for task in green.apply().tasks] == ["committed", "committed"]
    assert green.read("stats.py").endswith(RIGHT)


@pytest.mark.parametrize(
    ("task", "first", "second", "call"),
    [
        ("drop it if it starts with #", "text or '-'", "'' if text[:1] == '#' else text or '-'", "tidy('#')"),
        ("fall back on a dash", "text.strip(':') if text else '-'", "text.strip(':') or '-'", "tidy(':')"),
    ],
)
def test_signs_from_the_task_and_the_tests_are_tried_as_arguments(empty, server, task, first, second, call):
    tests = "from a import tidy\n\n\ndef test():\n    assert tidy('a:b') == 'a:b'\n"
    empty.commit(BASICS | {"a.py": f"def tidy(text):\n    # bot: {task}\n    return text\n", "test_a.py": tests})
    server.say(f"    return {first}\n", f"    return {second}\n")
    assert f"{call} returns" in empty.apply("--attempts", "2").task["reason"]


def test_without_a_clear_lead_the_strongest_edit_is_held_with_its_calls(green, server):
    server.say(WRONG, RIGHT, ALSO_RIGHT)
    task = green.apply("--attempts", "3").task
    assert task["status"] == "held" and f"+{RIGHT}" in task["diff"]
    assert task["calls"] == [CALL] and green.bot("accept", task["id"]).code == 0 and CALL in green.git("log", "-1")


def test_samples_that_do_not_give_what_the_task_says_neither_count_nor_object(green, server):
    green.commit({"stats.py": SOURCE.replace("handle an empty list", "return 0 for an empty list")})
    server.say(WRONG, WRONG, "    return 1.0 * sum(values) / len(values)\n", WHOLE, ALSO_RIGHT)
    ran = green.bot("apply")
    assert "no changed call gives 0" in ran.err and len(server.requests) == 5 and green.read("stats.py").endswith(RIGHT)
    assert f"  {CALL}\n" in ran.out and f"Calls that changed:\n- {CALL}\n" in green.git("log", "-1", "--format=%B")


@pytest.mark.parametrize("others", ["No.", "    return sum(values) / len(values)\n"], ids=["unreadable", "copies"])
def test_one_sample_is_no_agreement_whatever_became_of_the_others(green, server, others):
    server.say(others, RIGHT, others)
    task = green.apply("--attempts", "3").task
    assert task["status"] == "held" and "only one changes the behaviour" in task["reason"]


@pytest.mark.parametrize("words", ["cap the speed at 120", "use the median", "log in first", "simplify the values"])
def test_an_idle_edit_has_failed_whatever_words_the_task_has(green, server, words):
    green.commit({"stats.py": SOURCE.replace("handle an empty list", words)})
    server.say("    total = sum(values)\n    return total / len(values)\n")
    task = green.apply("--attempts", "2", "--no-second-opinion").task
    assert (task["status"], task["reason"]) == ("failed", "the edit changes nothing about what the code does")
