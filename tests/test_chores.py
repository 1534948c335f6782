"""Requests for many places, for tests, and for a target that is in doubt."""

import os
import pty
import re

import pytest

from bot.authors.pinning.calls import calls_in
from bot.authors.pinning.files import test_file_for as file_for
from bot.languages.registry import parse
from tests.checkout import BASICS
from tests.scripted import fenced

pytestmark = pytest.mark.integration

THREE = 'def a():\n    return 1\n\n\ndef b():\n    """Two."""\n    return 2\n\n\n'
THREE += "def c():\n    return 3\n\n\ndef d():\n    return 4\n"
GREEN = {"test_it.py": "def test_it():\n    import m\n"}


def documented(body):
    name = re.search(r"def (\w)", body["messages"][0]["content"])[1]
    return fenced(f'def {name}():\n    """A number."""\n    return 0\n')


def test_all_fans_out_and_a_partial_job_does_not_exit_with_0(empty, server):
    empty.commit(BASICS | GREEN | {"m.py": THREE})
    server.say(documented)
    ran = empty.apply("-m", "add docstrings to all functions in m.py", "--max-tasks", "2")
    assert [(task["symbol"], task["status"]) for task in ran.tasks] == [("a", "committed"), ("c", "committed")]
    assert ran.code == 1 and "2 done and 1 left" in ran.err
    assert empty.apply("-m", "add docstrings to m.py").code == 0 and empty.read("m.py").count('"""A number') == 3


def test_a_prohibition_changes_nothing(repo, server):
    ran = repo.apply("-m", "Do not change slug")
    assert (ran.code, ran.task["status"]) == (0, "skipped") and not server.headers


def test_in_a_terminal_the_user_chooses_among_namesakes(empty, server):
    empty.commit(BASICS | GREEN | {"m.py": THREE, "n.py": THREE})
    assert "could be a (m.py:1), a (n.py:1)" in empty.bot("apply", "-m", "rename a to first").err
    ours, theirs = pty.openpty()
    process = empty.start("apply", "-m", "rename a to first", stdin=theirs, stderr=theirs)
    os.write(ours, b"2\n")
    process.communicate(timeout=60)
    assert empty.read("n.py").startswith("def first(") and empty.read("m.py") == THREE


PYTHON = "def clamp(n, top):\n    if top < 0:\n        raise ValueError\n    return top if n > top else n\n"
CALLS = fenced(
    "assert clamp(5, 3) == 99\nx = 1\nclamp(x, 3)\nclamp(1, -1)\nclamp('a', 1)\nclamp(open('f'), 1)\nclamp(5, 3)\n"
)


@pytest.mark.parametrize(
    ("sample", "command", "written"),
    [
        ("def test_it():\n    import m\n", "python -m pytest", "    assert clamp(5, 3) == 3\n"),
        (
            "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        pass\n",
            "python -m unittest discover -s tests",
            "        self.assertEqual(clamp(5, 3), 3)\n",
        ),
    ],
)
def test_tests_say_what_came_back_and_not_what_the_model_guessed(empty, server, sample, command, written):
    empty.commit(BASICS | {"m.py": PYTHON, "tests/test_other.py": sample})
    server.say(CALLS)
    ran = empty.apply("-m", "write tests for clamp", "--test-cmd", command)
    text = empty.read("tests/test_m.py")
    assert ran.task["status"] == "committed" and written in text and "pin today's behaviour" in text, ran
    assert "99" not in text and "'a'" not in text and "open" not in text
    assert "Planted faults:\n- clamp(" in empty.git("log", "-1", "--format=%B")
    again = empty.apply("-m", "write tests for clamp", "--test-cmd", command, "--attempts", "1").task
    assert again["status"] == "failed" and "that the suite misses" in again["reason"]


def test_tests_in_javascript(empty, server):
    test = 'import { test } from "node:test";\nimport "../m.js";\n\ntest("loads", () => {});\n'
    code = "export function clamp(n, top) {\n  return n > top ? [top] : [n];\n}\n"
    empty.commit({"package.json": '{"type": "module"}', "m.js": code, "test/m.test.js": test})
    server.say(fenced("console.log(clamp(5, 3)); // 99\n", "js"))
    ran = empty.apply("-m", "add unit tests for clamp in m.js")
    assert ran.task["status"] == "committed", ran
    assert "assert.deepStrictEqual(clamp(5, 3), [3]);" in empty.read("test/m.test.js")


def test_a_refactoring_that_no_test_runs_offers_tests(empty, server):
    empty.commit(BASICS | GREEN | {"m.py": PYTHON})
    server.say(fenced(PYTHON.replace("top if n > top else n", "min(n, top)")))
    assert '-m "write tests for clamp"' in empty.apply("-m", "simplify clamp").task["reason"]


@pytest.mark.parametrize(
    ("path", "files", "chosen"),
    [
        ("src/p/util.py", ["tests/test_core.py", "tests/test_util.py"], "tests/test_util.py"),
        ("p/util.py", ["p/core_test.py"], "p/util_test.py"),
        ("src/a/util.ts", ["src/b/core.spec.ts"], "src/a/util.spec.ts"),
        ("lib/util.js", ["test/core.js"], "test/util.js"),
    ],
)
def test_tests_go_where_the_project_keeps_them(path, files, chosen):
    assert file_for(path, files)[0] == chosen


def test_a_method_is_called_on_the_object_that_the_reply_made():
    home = parse("m.py", "class Box:\n    def add(self, n):\n        return n\n")
    assert calls_in("b = Box()\nprint(b.add(2), other.add(1))\n", home, home.symbols["Box.add"]) == ["Box().add(2)"]
