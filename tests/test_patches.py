"""Edits of a few lines: where they are asked for, how they are fitted in, and what they cost."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.authors.patches import openings, splices
from bot.authors.patches.excerpt import MOST_ROWS, excerpt, rows_around
from bot.authors.patches.forks import Forks
from bot.authors.patches.invention import invented, omitted, reversed_conditions
from bot.authors.patches.splices import aligned, in_place_of_another, splices_for, starts_to_mutate, with_twins
from bot.authors.patches.spots import ranked_spots
from bot.core.change import FileEdit
from bot.core.task import Task
from bot.core.text import Splice, indentation, spliced, split
from bot.index.target import Target
from bot.languages.registry import parse
from bot.model.server import Token
from bot.verify.symptoms import Coverage
from tests.checkout import BASICS
from tests.scripted import Raw, fenced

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


def task_with_test(empty, code, text, test):
    """The comment and its test come in one commit, after the function."""
    empty.commit(BASICS | {"a.py": code})
    empty.commit({"a.py": f"# TODO(bot): {text}\n{code}", "test_a.py": test})


FOUR_EACH = "def test_postage():\n    unused = 0\n    count = 2\n    assert bill(count) == 8\n"


@pytest.mark.integration
def test_a_long_function_costs_a_few_lines_and_all_replies_share_one_prompt(empty, server):
    code = shop(empty, 250, FOUR_EACH)
    server.say("\npostage = count * 3\n```", "\npostage = count * 5\n```", "\npostage = count * 4\n```\nThat is why.")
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
    task_with_test(empty, code, "low and high are 1 away", tests)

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
        ("count * 10", "min(count, 6) * 12", ("6",)),
        ("count * 10", "abs(count.round()) * 12", ()),
        ("return total", "return True", ("True", "total")),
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
    assert task["status"] == "held" and "says nothing of `5`" in task["reason"] and empty.state() == before
    assert empty.bot("accept", task["id"]).code == 0 and "min(" in empty.read("shop.py")


@pytest.mark.parametrize(
    ("guard", "found"),
    [
        ("if not isinstance(count, int) or count < 0:\n        raise ValueError('no such count')", ()),
        ("if count == 12:\n        return 10", ()),
        ("if count == 6:\n        return 72", ("6", "72")),
        ("if member.startswith('$'):\n        return total", ("$",)),
        ("if member == 'gold':\n        return total", ("gold",)),
    ],
)
def test_a_first_choice_may_bring_names_but_not_the_values_of_the_test(guard, found):
    edit = FileEdit("a.py", PRICE, PRICE.replace("log(total)", f"{guard}\n    log(total)"))
    assert invented(edit, Task("", "", 0, None, "each costs 12"), "assert price(6) == 72", only_values=True) == found


@pytest.mark.parametrize(
    ("path", "code", "narrows", "begun"),
    [
        ("a.py", "def f(a):\n    if g(a[1:]):\n        h()\n", True, "if g(a[1:]) and"),
        ("a.py", "def f(a):\n    return isinstance(a, str)\n", False, "return isinstance(a, str) or"),
        ("a.py", "def f(a):\n    b = a.strip()\n", True, "b = a.strip()."),
        ("a.ts", "function f(a) {\n  if (g(a)) {\n    h();\n  }\n}\n", True, "if (g(a) &&"),
        ("a.ts", "function f(a) {\n  const b = a.slice(1);\n}\n", True, "const b = a.slice(1)."),
        ("a.go", "func f(a int) {\n\tif g(a) {\n\t\th()\n\t}\n}\n", False, "if g(a) ||"),
        ("a.py", "def f(a):\n    return None\n", True, None),
        ("a.py", "def f(a):\n    for b in a:\n        h(b)\n", True, None),
    ],
)
def test_an_extension_leaves_the_line_open_at_its_end(path, code, narrows, begun):
    opening = openings.extension(target_in(code, path), 1, narrows=narrows)
    assert (opening and opening.begun) == (begun and f"\n{begun}")


def test_a_guard_is_read_up_to_the_end_of_its_block():
    for block in ("  if a:\n    return\n", "  if (a) {\n    return;\n  }\n"):
        assert list(splices.first_block_before(3, split(block + "  more()\n"))) == [Splice(3, 3, split(block))]


def test_a_remark_of_the_models_is_dropped_and_one_of_the_users_is_kept():
    target = target_in(PRICE.replace("* 10", "* 10  # in cents"))
    assert splices.without_new_comment(target, "    total = '#é'  # it's fixed\n") == "    total = '#é'\n"
    assert splices.without_new_comment(target, "    total = 1  # in cents\n") == "    total = 1  # in cents\n"


def token(text, **others):
    return Token(text, -0.1, [Token(text, -0.1), *(Token(f" {other}", -cost) for other, cost in others.items())])


def test_forks_come_likeliest_first_and_only_from_the_first_line():
    forks = Forks("#")
    forks.add(
        "", [token("\n", prose=0.2), token("a", b=3), token(" c", d=1, **{"#": 0.2}), token("\n"), token("e", f=0.2)]
    )
    assert forks.take() == "\na d"
    forks.add("\na d", [token(" g", h=1, i=5)])
    assert list(iter(forks.take, None)) == ["\na d h", "\n b", "\na d i"]


@pytest.mark.integration
@pytest.mark.parametrize("is_openai", [False, True])
def test_a_token_that_the_model_nearly_chose_is_followed_up(empty, server, is_openai):
    code = shop(empty, 2, FOUR_EACH)
    server.routes["/v1/models"] = {"data": [{"id": "scripted-1.7b", "max_model_len": 8192}]}

    def copy_with_doubts(body):
        if not body.get("top_logprobs"):
            return "\n```"
        is_fork = not body["messages"][-1]["content"].endswith("python")
        words = ["\n", "```"] if is_fork else ["\n", "postage = count *", " 3", "\n", "```"]
        other = [{"token": " 4", "logprob": -2}]
        entries = [{"token": word, "logprob": -0.1, "top_logprobs": other * (word == " 3")} for word in words]
        if not is_openai:
            return Raw([json.dumps({"message": {"content": one["token"]}, "logprobs": [one]}) for one in entries])
        choices = [{"delta": {"content": one["token"]}, "logprobs": {"content": [one]}} for one in entries]
        return Raw([f"data: {json.dumps({'choices': [choice]})}\n" for choice in choices])

    server.say(copy_with_doubts)
    task = empty.apply("--url", server.url + "/v1" * is_openai).task
    assert (task["status"], task["attempts"]) == ("committed", 1) and empty.read("shop.py") == code.replace(
        "* 3", "* 4"
    )


@pytest.mark.integration
def test_a_model_that_only_copies_is_led_to_a_guard_at_the_top(empty, server):
    code = "def mean(numbers):\n    total = sum(numbers)\n    return total / len(numbers)\n"
    test = "from a import mean\n\n\ndef test_none():\n    assert mean([]) == 0\n"
    task_with_test(empty, code, "return 0 for an empty list", test)
    guard = " not numbers:\n        return 0  # none\n    total = sum(numbers)\n"
    server.say(lambda body: guard if body["messages"][-1]["content"].endswith("list\n    if") else "\n```")
    task = empty.apply().task
    assert (task["status"], task["attempts"]) == ("committed", 1)
    assert empty.read("a.py") == code.replace("    total =", "    if not numbers:\n        return 0\n    total =")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("no discount for str/bytes", ("bytes",)),
        ("skip `bytes`, `str` or `None`", ("None", "bytes")),
        ("skip str and count", ()),
        ("skip str in price/quote", ()),
    ],
)
def test_what_a_patch_leaves_out_of_a_list(text, found):
    edit = FileEdit("a.py", PRICE, PRICE.replace("if member:", "if member and not isinstance(member, str):"))
    assert omitted(edit, Task("", "", 0, None, text)) == found


@pytest.mark.integration
@pytest.mark.parametrize(
    ("guard", "flags", "status", "kept"),
    [
        (" isinstance(a, (str, bytes)):\n        return False\n```", (), "committed", "bytes"),
        ("\n```", (), "held", "TODO"),
        ("\n```", ("--no-second-opinion",), "committed", "str)"),
    ],
)
def test_a_patch_that_does_half_of_a_list_waits_for_one_that_does_all(empty, server, guard, flags, status, kept):
    code = "def is_many(a):\n    return hasattr(a, '__iter__')\n"
    test = "from a import is_many\n\n\ndef test_text():\n    assert is_many([]) and not is_many('ab')\n"
    task_with_test(empty, code, "str/bytes are single values", test)
    replies = {"and": " not isinstance(a, str)\n```", "if": guard}
    server.say(lambda body: replies.get(body["messages"][-1]["content"].split()[-1], "\n```"))
    task = empty.apply("--attempts", "4", *flags).task
    assert task["status"] == status and kept in empty.read("a.py")
    assert status != "held" or "leaves out `bytes`" in task["reason"]


def test_a_raise_ranks_below_the_condition_that_leads_to_it():
    code = "def f(a):\n    g(a)\n    if a.size:\n        raise Bad('too many rows')\n"
    task, coverage = Task("", "", 0, None, "mend it"), Coverage(frames=[3])
    assert list(ranked_spots(task, target_in(code), coverage, "Bad: too many rows"))[-1] == 3


@pytest.mark.integration
def test_a_line_that_the_task_forbids_is_deleted_without_a_reply(empty, server):
    code = "def wrap(box):\n    box.size = 1\n    box.label = None\n    return box\n"
    test = "from types import SimpleNamespace\n\nfrom a import wrap\n\n\ndef test_label():\n"
    test += "    assert not hasattr(wrap(SimpleNamespace()), 'label')\n"
    task_with_test(empty, code, "do not set box.label to None", test)
    assert empty.apply().task["status"] == "committed" and not server.requests
    assert empty.read("a.py") == code.replace("    box.label = None\n", "") and "Bot-Model: none" in empty.git(
        "log", "-1"
    )


@pytest.mark.parametrize(
    ("path", "old", "new", "text", "is_reversed"),
    [
        ("a.py", "not a.cause", "a.cause", "render causes", True),
        ("a.py", "a is None", "a is not None", "render causes", True),
        ("a.py", "a in b", "not (a in b)", "render causes", True),
        ("a.py", "a < 3 and b", "a >= 3 and b", "render causes", True),
        ("a.py", "a < 3", "a <= 3", "render causes", False),
        ("a.py", "a", "a and not b", "render causes", False),
        ("a.py", "a is None", "a is not None", "`a is None` is the wrong way round", False),
        ("a.ts", "(a === 1)", "(a !== 1)", "render causes", True),
        ("a.ts", "(g(a))", "(!g(a))", "render causes", True),
        ("a.ts", "(g(a))", "(!g(a))", "it should be !g(a)", False),
        ("a.ts", "(a == 1)", "(a === 1)", "render causes", False),
    ],
)
def test_which_patches_reverse_a_condition(path, old, new, text, is_reversed):
    code = (
        "def f(a, b):\n    if %s:\n        g()\n"
        if path == "a.py"
        else "function f(a) {\n  if %s {\n    g();\n  }\n}\n"
    )
    edit = FileEdit(path, code % old, code % new)
    assert bool(reversed_conditions(edit, Task("", "", 0, None, text))) == is_reversed


@pytest.mark.integration
def test_a_patch_that_steers_round_a_crash_by_reversing_a_condition_is_held(empty, server):
    code = "def label(item):\n    if not item:\n        return 'none'\n    return item['title']\n"
    test = "from a import label\n\n\ndef test_untitled():\n    assert label({'size': 1})\n"
    task_with_test(empty, code, "label an untitled item", test)
    server.say("\nif item:\n```")
    task = empty.apply("--attempts", "1").task
    assert task["status"] == "held" and "reversing `not item`" in task["reason"]
    assert empty.bot("accept", task["id"]).code == 0 and empty.read("a.py") == code.replace("not item", "item")


@pytest.mark.integration
def test_a_test_that_the_signature_refuses_is_shown_in_the_first_prompt(empty, server):
    code = "def head(items):\n    return items[0]\n"
    test = "from a import head\n\n\ndef test_fallback():\n    assert head([], fallback=7) == 7\n"
    task_with_test(empty, code, "cope with no items", test)
    server.say("items, fallback=None):\n    return items[0] if items else fallback\n```")
    task = empty.apply().task
    assert (task["status"], task["attempts"]) == ("committed", 1), task
    assert "head([], fallback=7)" in server.prompts[0]


@pytest.mark.integration
def test_a_test_that_the_signature_refuses_hides_no_test_that_fails_in_the_body(empty, server):
    code = "def head(items):\n    return items[0]\n"
    refused = "from a import head\n\n\ndef test_fallback():\n    assert head([], fallback=7) == 7\n"
    empty.commit({"test_old.py": refused})
    task_with_test(
        empty, code, "cope with no items", "from a import head\n\n\ndef test_none():\n    assert head([]) is None\n"
    )
    empty.apply("--attempts", "1")
    assert "head([]) is None" in server.prompts[0]
