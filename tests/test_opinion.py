"""An edit that no test asks for waits for a second sample that behaves alike."""

import pytest

from tests.checkout import BASICS
from tests.scripted import fenced

SOURCE = "def mean(values):\n    # bot: handle an empty list\n    return sum(values) / len(values)\n"
RIGHT = "    return sum(values) / len(values) if values else 0\n"
ALSO_RIGHT = "    if not values:\n        return 0.0\n    return sum(values) / len(values)\n"
WHOLE = fenced(f"def mean(values):\n{RIGHT}")
WRONG = "    return sum(values) / len(values) if values else None\n"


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
    assert "with values=[] it gives None, but in another sample it gives 0" in ran.task["reason"]


def test_without_a_clear_lead_the_strongest_edit_is_held(green, server):
    server.say(WRONG, RIGHT, ALSO_RIGHT)
    ran = green.apply("--attempts", "3")
    assert ran.task["status"] == "held" and f"+{RIGHT}" in ran.task["diff"]


def test_a_sample_that_behaves_as_before_is_no_dissent(green, server):
    server.say("    return 1.0 * sum(values) / len(values)\n", RIGHT, ALSO_RIGHT)
    assert green.apply("--attempts", "3").task["status"] == "committed"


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


def test_the_second_sample_starts_with_the_task_as_a_comment_that_is_not_kept(green, server):
    server.say(WRONG, " of values\n" + RIGHT, ALSO_RIGHT)
    assert green.apply().task["status"] == "committed"
    assert server.prompts[1] == server.prompts[0] + "\n    # handle an empty list"
    assert green.read("stats.py") == "def mean(values):\n" + RIGHT


@pytest.mark.parametrize(("task", "status"), [("handle an empty list", "held"), ("use a variable", "committed")])
def test_the_same_code_twice_must_still_change_what_the_task_is_about(green, server, task, status):
    green.commit({"stats.py": SOURCE.replace("handle an empty list", task), "note": ""})
    server.say("    total = sum(values)\n    return total / len(values)\n")
    assert green.apply("--attempts", "2").task["status"] == status


def test_without_a_sandbox_made_up_arguments_can_touch_no_file(green, server, tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("kept")
    server.say(f"    if not values:\n        open({str(precious)!r}, 'w').close()\n{RIGHT}")
    green.apply("--attempts", "2", "--sandbox", "off")
    assert len(server.requests) == 2 and precious.read_text() == "kept"


def test_an_edit_that_waited_for_a_green_suite_needs_a_second_sample_too(green, server):
    stub = "def two():\n    # bot: write it\n    raise NotImplementedError\n"
    green.commit({"two.py": stub, "test_two.py": "from two import two\n\n\ndef test():\n    assert two() == 2\n"})
    means = iter([WRONG, RIGHT, ALSO_RIGHT, WHOLE])
    server.say(lambda body: next(means) if "mean" in body["messages"][0]["content"] else "    return 2\n")
    assert [task["status"] for task in green.apply().tasks] == ["committed", "committed"]
    assert green.read("stats.py").endswith(RIGHT)


@pytest.mark.parametrize(("second", "status"), [("n + n", "held"), ("2 * n", "committed")])
def test_where_behaviour_cannot_be_compared_the_code_must_be_the_same(empty, server, second, status):
    source = "// bot: double it\nexport function scale(n) {\n  return n;\n}\n"
    tests = 'import test from "node:test";\nimport { scale } from "./a.mjs";\ntest("runs", () => { scale(1); });\n'
    empty.commit({"a.mjs": source, "a.test.mjs": tests})
    server.say("  return 2 * n;\n}\n", f"  return {second};\n}}\n")
    assert empty.apply("--attempts", "2", "--test-cmd", "node --test").task["status"] == status


@pytest.mark.parametrize(
    ("task", "first", "second", "call"),
    [
        ("drop it if it starts with #", "text or '-'", "'' if text[:1] == '#' else text or '-'", "text='#'"),
        ("fall back on a dash", "text.strip(':') if text else '-'", "text.strip(':') or '-'", "text=':'"),
    ],
)
def test_signs_from_the_task_and_the_tests_are_tried_as_arguments(empty, server, task, first, second, call):
    tests = "from a import tidy\n\n\ndef test():\n    assert tidy('a:b') == 'a:b'\n"
    empty.commit(BASICS | {"a.py": f"def tidy(text):\n    # bot: {task}\n    return text\n", "test_a.py": tests})
    server.say(f"    return {first}\n", f"    return {second}\n")
    assert f"with {call} it" in empty.apply("--attempts", "2").task["reason"]
