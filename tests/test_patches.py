"""Edits of a few lines: where they are asked for, how they are fitted in, and what they cost."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.authors.patches.excerpt import MOST_ROWS, excerpt, rows_around
from bot.authors.patches.invention import invented
from bot.authors.patches.splices import aligned, in_place_of_another, splices_for, starts_to_mutate, with_twins
from bot.authors.patches.spots import ranked_spots
from bot.core.change import FileEdit
from bot.core.task import Task
from bot.core.text import Splice, indentation, spliced, split
from bot.index.target import Target
from bot.languages.registry import parse
from bot.verify.symptoms import Coverage
from tests.checkout import BASICS
from tests.scripted import fenced

PRICE = """\
def price(count, member):
    total = count * 10
    if member:
        total = total - 1
    log(total)
    return total
"""


def target_in(code, path="a.py"):
    source = parse(path, code)
    return Target.of(source, next(iter(source.symbols.values())))


def readings(row, reply):
    target = target_in(PRICE)
    return [spliced(target.source.lines, [splice]) for splice in splices_for(target, row, split(reply))]


@pytest.mark.parametrize(
    ("row", "reply", "old", "new"),
    [
        (2, "    if not member:\n", "if member", "if not member"),
        (1, "    check(count)\n    total = count * 10\n", "    total = c", "    check(count)\n    total = c"),
        (1, "    total = count * 10\n    if member is True:\n", "if member", "if member is True"),
        (2, "    total -= member\n    log(total)\n", "if member:\n        total = total - 1", "total -= member"),
        (4, "    return log(total)\n", "log(total)\n    return total", "return log(total)"),
    ],
)
def test_the_likeliest_reading_leaves_no_old_line_beside_its_new_form(row, reply, old, new):
    assert readings(row, reply)[0] == PRICE.replace(old, new)


def test_a_new_value_is_never_put_beside_the_old_one():
    assert not any("count * 10" in text for text in readings(1, "    total = count * 12\n"))


LINES = st.lists(st.sampled_from([*split(PRICE)[1:], "    x = 1\n", "        return 0\n", "pass\n"]), max_size=5)


@given(st.integers(1, 5), LINES)
def test_a_reading_changes_only_the_body_from_its_spot_on(row, lines):
    target = target_in(PRICE + "\n\ndef other():\n    log(total)\n")
    for start, end, new in splices_for(target, row, aligned(lines, "    ")):
        assert row <= start <= end <= target.end and new


def long_function(length, comment=""):
    steps = "".join(f"    total += step({number})\n" for number in range(length // 2))
    return (
        f"{comment}def bill(count):\n    total = 0\n{steps}    postage = count * 3\n{steps}    return total + postage\n"
    )


@given(st.lists(st.integers(1, 100), min_size=1))
def test_an_excerpt_is_short_and_has_the_first_spot(spots):
    target = target_in(long_function(100))
    shown = rows_around(target, spots)
    assert spots[0] in shown and len(shown) <= MOST_ROWS
    assert sum(line.strip() != "..." for line in split(excerpt(target, shown))) == len(shown) + 1


def test_a_crash_points_at_the_clause_that_could_catch_it_and_lines_that_never_ran_are_left_out():
    code = "def f(a):\n    if a:\n        g(a)\n    try:\n        h(a)\n    except KeyError:\n        raise Bad(a)\n"
    spots = list(
        ranked_spots(Task("", "", 0, None, "mend it"), target_in(code), Coverage(frozenset({1, 4}), frames=[4]), "")
    )
    assert spots[0] == 5 and 2 not in spots


def shop(empty, length, test, is_at_line=False):
    code = "def step(number):\n    return 0\n\n\n" + long_function(length)
    empty.commit(
        BASICS
        | {"shop.py": code, "test_old.py": "from shop import bill\n\n\ndef test_none():\n    assert bill(0) == 0\n"}
    )
    place = "    postage =" if is_at_line else "def bill"
    commented = code.replace(place, f"{indentation(place)}# TODO(bot): postage is 4 each\n{place}")
    empty.commit({"shop.py": commented, "test_new.py": f"from shop import bill\n\n\n{test}"})
    return code


FOUR_EACH = "def test_postage():\n    unused = 0\n    count = 2\n    assert bill(count) == 8\n"


@pytest.mark.integration
def test_a_long_function_costs_a_few_lines_and_all_replies_share_one_prompt(empty, server):
    code = shop(empty, 250, FOUR_EACH)
    server.say(
        "\npostage = count * 3\n```", "", "\npostage = count * 5\n```", "\npostage = count * 4\n```\nThat is why."
    )
    task = empty.apply().task
    assert (task["status"], task["attempts"]) == ("committed", 1)
    assert empty.read("shop.py") == code.replace("* 3", "* 4")
    (prompt,) = {body["messages"][0]["content"] for body in server.requests}
    assert len(prompt.splitlines()) < 45 and "count = 2\nassert bill(count) == 8" in prompt and "unused" not in prompt


@pytest.mark.integration
def test_edits_that_each_fix_one_test_are_combined(empty, server):
    code = "def sizes(n):\n    low = n - 2\n    high = n + 2\n    return low, high\n"
    tests = "from a import sizes\n" + "".join(
        f"\n\ndef test_{name}():\n    assert sizes(5)[{index}] == {value}\n"
        for name, index, value in (("low", 0, 4), ("high", 1, 6))
    )
    empty.commit(BASICS | {"a.py": code})
    empty.commit({"a.py": "# TODO(bot): low and high are 1 away\n" + code, "test_a.py": tests})

    def one_line_only(body):
        start = body["messages"][-1]["content"]
        return "\nlow = n - 1\n```" if "\nlow =" in start else "\nhigh = n + 1\n```" if "\nhigh =" in start else "\n```"

    server.say(one_line_only)
    assert empty.apply().task["status"] == "committed" and empty.read("a.py") == code.replace("2", "1")


@pytest.mark.integration
def test_a_model_that_starts_afresh_is_read_and_then_asked_for_the_function(empty, server):
    code = shop(empty, 2, FOUR_EACH)
    server.say(*(fenced(long_function(2).replace("* 3", f"* {rate}")) for rate in (5, 4)))
    assert empty.apply().task["attempts"] == 2 and empty.read("shop.py") == code.replace("* 3", "* 4")
    assert ["line to change" in prompt for prompt in server.prompts] == [True, False]


@pytest.mark.integration
def test_without_a_test_two_patches_must_agree_and_a_slow_suite_runs_whole_twice(empty, server, tmp_path):
    log = tmp_path / "runs"
    slow = f"import time\n\n\ndef test_slow():\n    open({str(log)!r}, 'a').write('.')\n    time.sleep(3.1)\n"
    code = shop(empty, 100, "def test_two():\n    assert bill(2) > 0\n" + slow, is_at_line=True)
    server.say("\npostage = 4 * count\n```", "\n    postage = count * 4\n```")
    task = empty.apply("--sandbox", "off").task
    assert (task["status"], task["attempts"]) == ("committed", 2), task
    assert (
        empty.read("shop.py") == code.replace("count * 3", "4 * count") and log.read_text() == "..."
    )  # one is the baseline


@pytest.mark.integration
@pytest.mark.parametrize("rates", [(4, 4), (4, 5)], ids=["agreed", "held"])
def test_an_edit_that_fails_only_the_whole_of_a_slow_suite_is_neither_committed_nor_held(empty, server, rates):
    slow = "import time\n\n\ndef test_text():\n    time.sleep(3.1)\n    assert '* 3' in open('shop.py').read()\n"
    shop(empty, 100, "def test_two():\n    assert bill(2) > 0\n" + slow, is_at_line=True)
    before = empty.state()
    server.say(*(f"\n    postage = count * {rate}\n```" for rate in rates))
    task = empty.apply("--attempts", "2").task
    assert task["status"] == "failed" and "test_text fails" in task["reason"] and empty.state() == before


@pytest.mark.integration
def test_a_long_docstring_is_left_out_and_comes_back(empty, server):
    doc = '    """Doubles.\n' + "\n    More words.\n" * 5 + '    """\n'
    code = f"def twice(n):\n{doc}    return n * 2\n"
    empty.commit(
        BASICS | {"a.py": code, "test_a.py": "from a import twice\n\n\ndef test_a():\n    assert twice(1) == 2\n"}
    )
    empty.write({"a.py": "# TODO(bot): return 0 for None\n" + code})
    server.say("\n    if n is None:\n        return 0\n    return n * 2\n```")
    assert empty.apply().task["status"] == "committed" and doc in empty.read("a.py")
    assert "More words" not in server.prompts[0]


def test_a_reply_that_is_like_another_line_replaces_that_one():
    (splice,) = in_place_of_another(target_in(PRICE), 1, ["    total = total - 2\n"])
    assert spliced(split(PRICE), [splice]) == PRICE.replace("- 1", "- 2")
    assert not list(in_place_of_another(target_in(PRICE), 1, ["    total = count * 11\n"]))


@pytest.mark.parametrize(("text", "changed"), [("the kind should be a string", 2), ("mend it", 1)])
def test_a_line_that_the_task_speaks_of_changes_wherever_it_stands(text, changed):
    code = "def f(a, schema):\n    if a:\n        schema['kind'] = None\n    schema['kind'] = None\n"
    splices = with_twins(target_in(code), Splice(3, 4, ["    schema['kind'] = 'null'\n"]), Task("", "", 0, None, text))
    assert spliced(split(code), splices) == "'null'".join(code.rsplit("None", changed))


def test_a_patch_does_not_make_a_function_set_attributes():
    splice = Splice(1, 1, ["    member.rate = 1\n"])
    assert starts_to_mutate(target_in(PRICE), splice)
    assert not starts_to_mutate(target_in(PRICE.replace("log(total)", "member.paid = total")), splice)


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("count * 10", "count * 12", ()),
        ("count * 10", "min(count, 6) * 12", ("min", "6")),
        ("log(total)", "total", ("log",)),
        ("if member:", "if member is not None:", ()),
        ("    log(total)", "    if count:\n        log(total)", ("count",)),
        ("log(total)", "log(total, KeyError, 'twelve')", ("twelve",)),
    ],
)
def test_what_a_patch_invents(old, new, found):
    edit, task = FileEdit("a.py", PRICE, PRICE.replace(old, new)), Task("", "", 0, None, "each costs 12")
    assert invented(edit, task, "assert price(6) == 72\nKeyError: 6") == found


@pytest.mark.integration
def test_a_sample_that_passes_with_a_value_of_its_own_is_held(empty, server):
    shop(empty, 2, FOUR_EACH)
    before = empty.state()
    server.say("\npostage = count * 3\n```", "\npostage = min(count * 5, 8)\n```")
    task = empty.apply("--attempts", "2").task
    assert task["status"] == "held" and "says nothing of `min`" in task["reason"] and empty.state() == before
    assert empty.bot("accept", task["id"]).code == 0 and "min(" in empty.read("shop.py")
