"""After a failed first attempt, a change in one place is searched for."""

import ast
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.languages.python.mutations import variants_of
from bot.languages.registry import parse
from tests.checkout import BASICS

pytestmark = pytest.mark.integration

BUGGY = '''\
# bot: fix the bug
def total(last):
    """Add up 1 to last."""
    found = 0  # so far
    for number in range(last):
        found += number
    return found
'''
FIXED = BUGGY.partition("\n")[2].replace("range(last)", "range(last + 1)")
CHECKS = ("total(0) == 0", "total(1) == 1", "total(4) == 10", "total(5) == 15")
CLAMP = "# bot: fix the bug\ndef total(last):\n    return 5 if last > 7 else last\n"
COPY = "    found = 0\n    for number in range(last):\n        found += number\n    return found\n"


def suite(checks):
    return "from sums import *\n" + "".join(f"\n\ndef test_{n}():\n    assert {c}\n" for n, c in enumerate(checks))


@pytest.fixture
def buggy(empty, server):
    empty.commit(BASICS | {"sums.py": BUGGY, "test_sums.py": suite(CHECKS)})
    server.say(COPY)
    return empty


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_a_bug_that_the_model_copies_is_fixed_in_one_place(buggy, server, sandbox):
    buggy.commit({"sums.py": BUGGY.replace("\n", "\r\n")})
    ran = buggy.apply("--sandbox", sandbox)
    assert (ran.task["status"], ran.task["evidence"], len(server.requests)) == ("committed", "witnessed", 1)
    assert buggy.read("sums.py") == FIXED.replace("\n", "\r\n") and buggy.status == ""
    assert "Bot-Model: none" in buggy.git("log", "-1")
    assert "one place changed in the old code" in buggy.bot("show", ran.task["id"]).out


def test_a_reply_that_nearly_passes_is_repaired(buggy, server):
    buggy.commit({"sums.py": "def total(last):\n    # bot: fix it\n    return last * last\n"})
    server.say("    return sum(range(last))\n")
    assert buggy.apply().task["attempts"] == 1
    assert buggy.read("sums.py").endswith("sum(range(last + 1))\n") and "Bot-Model: scripted" in buggy.git("log", "-1")


def test_only_a_task_that_asks_for_a_fix_is_repaired(buggy, server):
    buggy.commit({"sums.py": "def total(last):\n    # bot: add up 1 to last\n    raise NotImplementedError\n"})
    server.say("    return sum(range(last))\n")
    assert buggy.apply("--attempts", "1").task["status"] == "failed"


def test_a_repair_may_not_change_calls_that_worked(buggy, server):
    """Storing `count + 1` passes, since a stored 0 is what the code trips over."""
    source = """class Seen:
    def __init__(self):
        self.counts, self.again = {}, []

    def put(self, key, count):
        # bot: fix the bug
        if self.counts.get(key):
            self.again.append(key)
        self.counts[key] = count
"""
    puts = "".join(f"    seen.put({key!r}, {count})\n" for count, key in enumerate("abcdefa"))
    tests = f"from sums import Seen\n\n\ndef test():\n    seen = Seen()\n{puts}    assert seen.again == ['a']\n"
    buggy.commit({"sums.py": source, "test_sums.py": tests})
    server.say("No.")
    assert buggy.apply("--attempts", "1").task["status"] == "failed"


@pytest.mark.parametrize("command", ["python -m unittest", "python -m pytest"])
def test_a_method_is_repaired_under_unittest_cases(buggy, command):
    source = "class Base:\n    def start(self):\n        return 0\n\n\nclass Sums(Base):\n"
    method = BUGGY.replace("(last):\n    " + '"', '(self, last):\n    "').replace("= 0", "= super().start()")
    checks = "".join(f"        self.assertTrue(Sums().{check})\n" for check in CHECKS)
    tests = f"import unittest\nfrom sums import Sums\n\n\nclass Case(unittest.TestCase):\n    def test(self):\n{checks}"
    buggy.commit({"sums.py": source + textwrap.indent(method, "    "), "test_sums.py": tests})
    assert buggy.apply("--test-cmd", command, "--attempts", "1").task["status"] == "committed"
    assert "range(last + 1)" in buggy.read("sums.py")


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        ({"test_sums.py": suite(CHECKS[2:])}, []),
        ({"test_sums.py": suite([f"total({n}) != {n * (n - 1) // 2}" for n in (3, 4, 5)])}, []),
        ({"sums.py": CLAMP, "test_sums.py": suite(["total(9) == 5", "total(7) == 5", "total(1) == 1"])}, []),
        ({"sums.py": BUGGY.replace("fix the bug", "print each number")}, []),
        ({}, ["--no-repair"]),
    ],
    ids=["too few cases", "too many pass", "they disagree", "another task", "turned off"],
)
def test_nothing_is_repaired(buggy, files, flags):
    buggy.commit(files | {"note": ""})
    before = buggy.state()
    assert buggy.apply("--attempts", "1", *flags).task["status"] == "failed"
    assert buggy.state() == before


def test_without_a_sandbox_a_variant_can_touch_no_file(buggy, tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("kept")
    danger = f"    if last < 0:\n        os.remove({str(precious)!r})\n    if last < -1:\n        os.system('false')\n"
    buggy.commit({"sums.py": "import os\n\n\n" + BUGGY.replace("    found = 0", danger + "    found = 0")})
    assert buggy.apply("--sandbox", "off").task["status"] == "committed"
    assert precious.read_text() == "kept"


def variants(body):
    source = parse("a.py", f"def f(a, b):\n{textwrap.indent(body, '    ')}\n")
    return [variant.partition("\n")[2].strip() for variant in variants_of(source, source.symbols["f"])]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("return a < b", "return a <= b"),
        ("return a not in b", "return a in b"),
        ("return a and b", "return a or b"),
        ("return [a, 'é', b]", "return [a, b, 'é']"),
        ("return min(a)", "return max(a)"),
        ("return a[2:]", "return a[1:]"),
        ("return a - b", "return abs(a - b)"),
        ("return sorted(a, reverse=True)", "return sorted(a)"),
        ("return a.size", "return b.size"),
    ],
)
def test_common_slips_are_undone(wrong, right):
    assert right in variants(wrong)


FORMS = ("({} + {})", "({} < {})", "({} or {})", "max({}, {})", "[{}, {}]", "b[{}:{}]", "({} if a else {})")
EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "0", "12", "True", "'名 < 1'", "a.b"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=6,
)


@given(EXPRESSIONS)
def test_variants_parse_differ_and_leave_strings_and_comments_alone(expression):
    body = f"return {expression}  # a < 1"
    found = variants(body)
    assert body not in found and len(set(found)) == len(found)
    for variant in found:
        strings = {node.value for node in ast.walk(ast.parse(variant)) if isinstance(node, ast.Constant)}
        assert {text for text in strings if isinstance(text, str)} <= {"名 < 1"} and variant.endswith("# a < 1")
