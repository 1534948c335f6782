"""Each goal, from a comment and scripted replies to a commit, a hold or a failure."""

import textwrap

import pytest

from tests.checkout import BASICS
from tests.scripted import fenced

pytestmark = pytest.mark.integration


@pytest.fixture
def attempt(empty, server):
    """Commits a Python module `m` with one test for each check, and applies the replies to it."""

    def run(source, checks, *replies, flags=("--attempts", "2"), files=()):
        bodies = (textwrap.indent(check, "    ") for check in checks)
        tests = "".join(f"\n\ndef test_{number}():\n{body}\n" for number, body in enumerate(bodies))
        empty.commit(BASICS | {"m.py": source, "test_m.py": f"import pytest\nfrom m import *\n{tests}"} | dict(files))
        server.say(*map(fenced, replies))
        return empty.apply(*flags).tasks

    return run


def statuses(tasks):
    return [task["status"] for task in tasks]


def commented(code, words, marker="bot"):
    return f"# {marker}: {words}\n{code}"


PAGES = "def pages(n, size):\n    return (n + size + 1) // size\n"
MENDED = PAGES.replace("+ 1", "- 1")
GUARDED = MENDED.replace("    return", "    if size < 1:\n        raise ValueError('size')\n    return")
RED_AT_ZERO = ["assert pages(0, 5) == 0", "assert pages(11, 5) == 3"]
RAISES = "with pytest.raises(ValueError):\n    pages(1, 0)"


@pytest.mark.parametrize("words", ["fix the crash when size is 0", "raise ValueError if size is 0"])
def test_an_edit_that_turns_another_test_green_lands_as_its_fix_and_the_comment_stays(attempt, empty, words):
    fix, task = attempt(commented(PAGES, words), RED_AT_ZERO, MENDED)
    assert (fix["status"], fix["text"], task["status"]) == ("committed", "make test_m.py::test_0 pass", "failed")
    assert empty.git("show", "HEAD:m.py") == commented(MENDED, words) and task["id"] not in empty.git("log")


@pytest.mark.parametrize(
    ("words", "check", "reply"),
    [
        ("raise ValueError for a size that makes no sense", RAISES.replace("0", "-3"), GUARDED),
        ("handle a size of 0", "assert pages(1, 0) == 0", MENDED.replace("// size", "// size if size else 0")),
        ("no more than 50", "assert pages(900, 1) == 50", "def pages(n, size):\n    return min(50, -(-n // size))\n"),
        ("take an extra argument", "assert pages(1, 1, extra=1)", MENDED.replace("size)", "size, extra=0)", 1)),
    ],
    ids=["exception", "argument", "result", "name"],
)
def test_a_failure_that_shows_what_the_task_speaks_of_is_its_witness(attempt, empty, words, check, reply):
    [task] = attempt(commented(MENDED, words), [check], reply)
    assert (task["status"], task["evidence"], task["attempts"]) == ("committed", "witnessed", 1)
    assert empty.read("m.py") == reply


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_test_that_came_with_the_comment_is_its_witness(empty, server, is_committed):
    empty.commit(BASICS | {"m.py": PAGES, "test_m.py": "from m import pages\n"})
    test = "from m import pages\n\n\ndef test_exact():\n    assert pages(10, 5) == 2\n"
    (empty.commit if is_committed else empty.write)({"m.py": commented(PAGES, "one too many"), "test_m.py": test})
    server.say(fenced(MENDED))
    assert empty.apply().task["evidence"] == "witnessed" and empty.read("m.py") == MENDED


def test_a_request_to_make_a_test_pass_goes_to_the_code_and_never_to_the_test(attempt, empty, server):
    rewritten = "def test_0():\n    assert pages(0, 5) == 1\n"
    [task] = attempt(PAGES, RED_AT_ZERO, rewritten, MENDED, flags=("-m", "make test_0 pass", "--no-repair"))
    assert (task["status"], task["symbol"]) == ("committed", "pages")
    assert empty.git("diff", "--name-only", "HEAD^") == "m.py\n"


@pytest.mark.parametrize(("words", "requests"), [("make this pass", 0), ("also check one page", 2)])
def test_a_failing_assertion_is_not_rewritten_or_dropped(attempt, server, words, requests):
    check = f"# bot: {words}\nassert sorted([pages(0, 5)]) == [0]"
    assert statuses(attempt(PAGES, [check], "def test_0():\n    pages(1, 5)\n")) == ["failed"]
    assert len(server.requests) == requests


USER = """import secrets
import threading


class User:
    def __init__(self, password):
        self.a = self.b = self.c = self.d = self.e = self.f = 0
        self.lock = threading.Lock()
        self.password_hash = secrets.token_hex() + password

    def check(self, password):
        # bot: return False if self.password_hash is None
        return self.password_hash.endswith(password)
"""


def test_the_values_that_a_task_names_are_tried_on_an_object_that_is_random_and_cannot_be_copied(attempt):
    reply = (
        "def check(self, password):\n    return bool(self.password_hash) and self.password_hash.endswith(password)\n"
    )
    [task] = attempt(USER, ["assert User('pw').check('pw')"], reply)
    assert task["status"] == "committed"
    assert task["calls"] == ["check('pw') with self.password_hash=None: raised AttributeError, now returns False"]


def test_text_is_not_shown_where_tests_can_see_secrets(attempt, empty, monkeypatch):
    monkeypatch.setenv("SERVICE_KEY", "hunter2")
    source, check = (
        commented("def f(key):\n    return key\n", "shout"),
        "assert f(__import__('os').environ['SERVICE_KEY'])",
    )
    [task] = attempt(source, [check], "return key.upper()\n", flags=("--pass-env", "SERVICE_KEY"))
    assert task["status"] == "committed" and task["calls"] and "hunter" not in f"{task} {empty.git('log')}".lower()


TAPE = "class Tape:\n    def __init__(self):\n        self.cuts, self.marks, self.length = [4], set(), 4\n\n"


def test_samples_that_crash_on_an_empty_list_that_worked_do_not_count(attempt):
    head, body = "    def undo(self):\n", "        cut = self.cuts.pop() if self.cuts else None\n"
    source = f"{TAPE}{head}        # bot: shorten the tape too\n{body}        return cut\n"
    [task] = attempt(
        source, ["assert Tape().undo() == 4"], f"{head}{body}        self.length -= cut\n        return cut\n"
    )
    assert task["status"] == "held" and "breaks undo() with self.cuts=[]: returned None, now raises" in task["reason"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("sorted(values) if by is None else values.by(by)", "no changed call gives more than a crash"),
        ("list(values) if by is None else values[:1]", "it breaks ranked(["),
    ],
    ids=["crashes when given", "changes the default"],
)
def test_a_new_parameter_must_work_and_leave_other_calls_alone(attempt, body, said):
    source = commented("def ranked(values):\n    return sorted(values)\n", "add an optional `by` parameter")
    [task] = attempt(source, ["assert ranked([1, 2]) == [1, 2]"], f"def ranked(values, by=None):\n    return {body}\n")
    assert task["status"] == "held" and said in task["reason"]


def test_without_a_test_a_new_step_that_no_call_shows_is_not_taken_back(attempt, empty):
    head = "    def add(self, cut):\n"
    body = (
        "        if cut in self.cuts:\n            self.length = 4\n            return\n        self.cuts.append(cut)\n"
    )
    source = f"{TAPE}{head}        # bot: rewind for a known one\n        self.cuts.append(cut)\n"
    assert statuses(attempt(source, ["Tape().add(4)"], head + body)) == ["committed"]
    assert empty.read("m.py") == TAPE + head + body


def test_a_new_check_does_not_take_the_place_of_an_old_one(attempt, empty):
    old = "def book(seat):\n    if seat < 0:\n        raise KeyError(seat)\n    return seat\n"
    reply = (
        "def book(seat):\n    if seat == 7:\n        raise ValueError('that one is not for sale')\n    return seat\n"
    )
    [task] = attempt(commented(old, "raise ValueError for 7"), ["assert book(1) == 1"], reply)
    assert task["status"] == "held" and "drops `raise KeyError(seat)`" in task["reason"]


def test_samples_that_crash_on_what_the_task_calls_missing_do_not_count(attempt):
    source = commented("def title(name):\n    return f'{name}!'\n", "say 'Untitled' for a missing one")
    [task] = attempt(source, ["assert title('a') == 'a!'"], "return f'{name}!' if name.strip() else 'Untitled'\n")
    assert task["status"] == "held" and "it breaks title(None)" in task["reason"]


def test_a_collection_is_made_to_hold_the_argument(attempt):
    head = "    def visit(self, name):\n"
    source = f"{TAPE}{head}        # bot: forget its mark\n        return name\n"
    [task] = attempt(source, ["Tape().visit('a')"], f"{head}        self.marks.discard(name)\n        return name\n")
    assert task["status"] == "committed" and "visit('a') with self.marks={'a'}" in task["calls"][0]


CACHE = """from collections import OrderedDict


class Cache:
    def __init__(self):
        self.items = OrderedDict(a=1, b=2)

    def get(self, key):
        # bot: return None for an unknown key
        self.items.move_to_end(key)  # the newest goes last
        return self.items[key]
"""
HIT, MISS = "assert Cache().get('a') == 1", "assert Cache().get('unknown') is None"
DROPS = "def get(self, key):\n    if key not in self.items:\n        return None\n    return self.items[key]\n"


@pytest.mark.parametrize("checks", [[HIT], [HIT, MISS]], ids=["by agreement", "on a witness"])
def test_a_line_that_the_edit_drops_in_passing_is_put_back(attempt, empty, checks):
    source = CACHE.replace("return None for an unknown key", "return None for a key such as 'unknown'")
    assert statuses(attempt(source, checks, DROPS)) == ["committed"]
    guard = "        if key not in self.items:\n            return None\n"
    assert empty.read("m.py") == CACHE.replace("        # bot: return None for an unknown key\n", guard)


def test_a_dropped_line_that_cannot_be_put_back_holds_the_edit(attempt):
    [task] = attempt(CACHE, [HIT], "def get(self, key):\n    return self.items.get(key)\n")
    assert task["status"] == "held" and "drops `self.items.move_to_end(key)" in task["reason"]


def test_a_line_that_the_task_wants_gone_goes(attempt, empty):
    source = CACHE.replace("return None for an unknown key", "reading must leave the order alone")
    [task] = attempt(source, [HIT], "def get(self, key):\n    return self.items[key]\n")
    assert task["status"] == "committed" and "move_to_end" not in empty.read("m.py")
    assert "left self.items={'b': 2, 'a': 1}, now returns 1" in task["calls"][0]


def test_what_a_fix_changes_besides_is_taken_back(attempt, empty):
    head = "def keep(f):\n    return f\n\n\n@keep\n@(keep)\ndef pages(n, size):\n"
    body = "    if size > 99:\n        return 7\n    # round up\n    return (n + size + 1) // size  # noqa\n"
    reply = "@(keep)\n" + MENDED.replace(":\n", ":\n    if size > 9:\n        return 7\n    print(n)\n")
    assert statuses(attempt(f"{head}    # bot: fix the bug\n{body}", RED_AT_ZERO, reply)) == ["committed"]
    assert empty.read("m.py") == head + body.replace("+ 1", "- 1")


def test_the_part_of_a_task_that_no_test_covers_is_not_taken_back(attempt, empty):
    source = "def f(n):\n    # bot: raise ValueError for 0 and never go over the limit\n    n *= 2\n    return n\n"
    reply = "def f(n):\n    if not n:\n        raise ValueError(n)\n    n *= 2\n    return min(n, 99)\n"
    assert statuses(attempt(source, ["with pytest.raises(ValueError):\n    f(0)"], reply)) == ["committed"]
    assert empty.read("m.py") == reply


LOOP = "def total(xs):\n    found = 0\n    for x in xs:\n        found += x\n    return found\n"
SUMS = ["assert total([1, 2]) == 3"]


@pytest.mark.parametrize(
    ("words", "body", "status", "reason"),
    [
        ("simplify this", "return sum(xs)", "committed", ""),
        ("simplify this", "return xs[0] + xs[1]", "failed", "changes behaviour: total("),
        ("simplify this", "xs.sort()\nreturn sum(xs)", "failed", "leaves xs=["),
        ("use a list comprehension", "return sum(xs)", "failed", "asks for `comprehension`"),
    ],
)
def test_a_refactoring_keeps_what_calls_do(attempt, words, body, status, reason):
    [task] = attempt(commented(LOOP, words), SUMS, f"{body}\n", flags=("--attempts", "1"))
    assert task["status"] == status and reason in task["reason"]


@pytest.mark.parametrize(
    ("header", "status", "reason"),
    [("(xs: list[int]) -> int", "committed", ""), ("(xs: list[int]) -> str", "failed", "Incompatible return value")],
)
@pytest.mark.integration
def test_type_hints_are_all_that_changes_and_the_type_checker_has_a_say(attempt, empty, header, status, reason):
    reply = f"def total{header}:\n    return sum(xs)\n"
    [task] = attempt(commented(LOOP, "add type hints"), SUMS, reply, files={"mypy.ini": "[mypy]\n"})
    assert task["status"] == status and reason in task["reason"]
    assert status == "failed" or empty.read("m.py") == LOOP.replace("(xs)", header)


@pytest.mark.parametrize(
    ("text", "invented"),
    [
        ("Args:\n    xs (list): The numbers.\n        Note: any length.\n\nReturns:\n    int: `found`.", None),
        ("Args:\n    numbers: The numbers.", "numbers"),
        (":param start: Where to begin.", "start"),
        ("Raises:\n    ValueError: If it is empty.", "ValueError"),
        ("It uses `running_sum`.", "running_sum"),
    ],
)
def test_documentation_mentions_only_what_is_real(attempt, text, invented):
    docstring = textwrap.indent(f'"""Adds up.\n\n{text}\n"""\n', "    ")
    [task] = attempt(commented(LOOP, "add a docstring"), SUMS, f"def total(xs):\n{docstring}    return sum(xs)\n")
    assert task["status"] == ("failed" if invented else "committed")
    assert f"mentions {invented}," in task["reason"] if invented else "sum(xs)" not in task["diff"]


@pytest.mark.parametrize(
    ("body", "status"),
    [("same = xs\nreturn sum(same)", "failed"), ("return sum(xs) if xs else None", "held")],
    ids=["junk", "an edit that samples agree on"],
)
def test_a_plain_todo_without_a_witness_costs_two_attempts_and_no_commit(attempt, body, status):
    source = commented("def total(xs):\n    return sum(xs)\n", "what about no numbers?", "TODO")
    [task] = attempt(source, SUMS, f"{body}\n", flags=("--no-second-opinion",))
    assert (task["status"], task["attempts"]) == (status, 2)


@pytest.mark.parametrize(
    ("source", "checks", "reply", "status"),
    [
        (commented(MENDED, "raise ValueError if size is 0", "TODO"), [RAISES], GUARDED, "committed"),
        (commented(PAGES, "rethink this", "TODO"), RED_AT_ZERO, MENDED, "failed"),
    ],
    ids=["its own", "another's"],
)
def test_a_plain_todo_is_committed_only_on_its_own_witness(attempt, source, checks, reply, status):
    assert statuses(attempt(source, checks, reply)) == [status]
