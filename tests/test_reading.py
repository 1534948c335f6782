"""A task's words are read once, into its goal and clues."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.task import GoalKind, Task
from bot.sources.goals import with_goal

READINGS = {
    GoalKind.DOCUMENT: [
        "add a docstring",
        "Add a docstring to `net()`.",
        "write a short JSDoc comment for this function",
        "add a docstring explaining what it returns and when it raises",
        "add a docstring describing the arguments and the return value",
        "add a comment explaining why we subtract one",
        "document the parameters",
        "document that it raises ValueError",
        "fix the typo in the docstring",
        "この関数にdocstringを追加してください",
    ],
    GoalKind.ANNOTATE: [
        "add type hints",
        "Add type annotations to net",
        "annotate the parameters",
        "add a return type",
    ],
    GoalKind.KEEP: [
        "simplify this",
        "refactor net to be more readable",
        "speed this up",
        "use a list comprehension instead of the loop",
        "replace the loop with sum()",
        "rename the variable s to total",
        "remove the unused variable",
        "refactor: use early returns",
    ],
    GoalKind.PASS_TESTS: ["make the tests pass", "make test_net pass", "fix the failing test", "get this test to pass"],
    GoalKind.CHANGE: [
        "cap the speed at 120",
        "return the speed",
        "simplify the fraction",
        "clean up the name",
        "remove the duplicates",
        "use floor division",
        "annotate the image",
        "add a comment to the post when it closes",
        "add a comment saying thanks",
        "add a docstring to net and make it raise ValueError for 0",
        "add a docstring explaining it and a check for None",
        "document the upload in the audit log",
        "describe the error in the message",
        "simplify this and handle None",
        "add type hints and reject negative prices",
        "make the tests pass and log each call",
    ],
}


def read(text, path="prices.py"):
    return with_goal(Task("", path, 1, "net", text))


@pytest.mark.parametrize(("text", "goal"), [(text, goal) for goal, texts in READINGS.items() for text in texts])
def test_the_goal(text, goal):
    assert read(text).goal is goal


@given(
    st.sampled_from([text for goal, texts in READINGS.items() if goal is not GoalKind.CHANGE for text in texts]),
    st.sampled_from([" and ", ", then ", "; ", ". ", " but "]),
    st.sampled_from(["round down", "return 0 for None", "reject spaces", "sort by name", "make it case-insensitive"]),
    st.booleans(),
)
def test_any_further_order_makes_it_a_change(text, joint, order, is_first):
    assert read(joint.join([order, text] if is_first else [text, order])).goal is GoalKind.CHANGE


def test_any_task_in_a_document_is_about_documentation():
    assert read("cap the speed at 120", "README.md").goal is GoalKind.DOCUMENT


@pytest.mark.parametrize(
    ("text", "owns", "asks"),
    [
        ("fix the bug in this function", True, True),
        ("make the tests pass", True, True),
        ("make test_net pass", False, True),
        ("fix the crash when size is 0", False, True),
        ("print the wrong answers", False, False),
    ],
)
def test_which_tasks_own_all_red_tests_and_ask_for_a_fix(text, owns, asks):
    assert (read(text).owns_red_tests, read(text).asks_for_fix) == (owns, asks)


@pytest.mark.parametrize(
    ("text", "values", "results", "raises"),
    [
        ("return False if self.password_hash is None", (None,), (False,), ()),
        ("return 0.5 for an empty list", ("",), (0.5,), ()),
        ("raise ValueError if n is negative or over 10", (-1, 10), (), ("ValueError",)),
        ("don't raise KeyError, return None", (), (None,), ()),
        ("this returns None for 'a b'", (None, "a b"), (), ()),
        ("return 2 decimals", (2,), (), ()),
        ("skip lines that start with #", ("#",), (), ()),
    ],
)
def test_what_a_task_spells_out(text, values, results, raises):
    clues = read(text).clues
    assert (clues.values, clues.results, clues.raises) == (values, results, raises)
