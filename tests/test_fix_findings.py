"""`bot fix` on the findings of real linters and type checkers, and those tools on every other edit."""

import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.edit.fixes import compatible, replacements_between, with_replacements
from bot.edit.silencing import silencing
from bot.languages.checker import Checker, Printed
from bot.languages.registry import parse
from tests.checkout import BASICS, RIGHT, SOLVED
from tests.scripted import fenced

pytestmark = pytest.mark.integration

TEST = "from calc import pick\n\n\ndef test_pick():\n    assert pick([1, 2], 1) == [1]\n"
PICK = "def pick(items, wanted):\n    return [item for item in items if item == wanted]\n"


def ruff(*rules, more=""):
    return {"ruff.toml": f"{more}\n[lint]\nselect = {list(rules)}\n"}


def project(empty, code, files):
    empty.commit(BASICS | {"calc.py": code, "test_calc.py": TEST} | files)
    return empty


def subjects(repo):
    return repo.git("log", "--format=%s").splitlines()[-2::-1]


def test_safe_fixes_get_a_commit_for_each_rule_in_a_file(empty, server, tmp_path):
    messy = "import os\r\nimport sys\r\nfrom typing import List\r\n\r\nä: List[str] = ['ö', 'b']\r\n"
    log = tmp_path / "runs"
    project(empty, PICK, ruff("F", "Q", "UP006") | {"a b.py": "\ufeff" + messy, "c.py": "import re\n"})
    empty.write({"c.py": "import re\n\n\ndef mine():\n    pass\n"})
    ran = empty.bot("fix", "--sandbox", "off", "--test-cmd", f"echo >>{log}; python -m pytest", "a b.py")
    assert empty.read("a b.py") == '\ufeffä: list[str] = ["ö", "b"]\r\n' and empty.status == " M c.py\n"
    rules = ["1 ruff UP006 finding", "2 ruff Q000 findings", "3 ruff F401 findings"]
    assert subjects(empty) == [f"a b.py: clear {rule}" for rule in rules]
    assert ran.code == 0 and not server.headers and len(log.read_text()) == 6
    # That is the baseline and each commit, and before and after with the uncommitted work.


def test_a_safe_fix_that_breaks_a_test_is_found_and_left(empty, server):
    test = "def test_a():\n    from b import os\n"
    files = {"a.py": "import re\n", "b.py": "import os\n", "c.py": "import re\n", "test_b.py": test}
    ran = project(empty, PICK, ruff("F401") | files).bot("fix", "--json", "a.py", "b.py", "c.py")
    assert {task["path"]: task["status"] for task in ran.tasks} == {
        "a.py": "committed",
        "b.py": "failed",
        "c.py": "committed",
    }
    assert ran.code == 1 and "test_a fails" in ran.tasks[-1]["reason"] and empty.read("b.py") == "import os\n"


def test_an_unsafe_fix_needs_calls_that_stay(empty, server):
    code = "def pick(items, wanted):\n    print(wanted)\n    return list(item for item in items if item == wanted)\n"
    code += "\n\ndef untested(items):\n    return set(item for item in items)\n"
    server.say("no")
    ran = project(empty, code, ruff("C400", "C401", "T201")).bot("fix", "--json", "--attempts", "1")
    found = {task["text"].split()[3]: (task["status"], task["evidence"]) for task in ran.tasks}
    assert found == {"C400": ("committed", "exercised"), "C401": ("held", None), "T201": ("failed", None)}
    assert "print" in empty.read("calc.py") and "set(item" in empty.read("calc.py")
    held = next(task for task in ran.tasks if task["status"] == "held")
    assert empty.bot("accept", held["id"]).code == 0 and "set(items)" in empty.read("calc.py")


def test_the_model_sees_only_the_lines_around_a_finding_and_may_not_silence_it(empty, server):
    code = "FAR = 1\n\n\n\n" + PICK.replace("item for item in items if item", "l for l in items if l")
    line = PICK.splitlines()[1]
    server.say(
        fenced(f"{code.splitlines()[-1]}  # noqa: E741\n"), fenced(line.replace("==", "<=") + "\n"), fenced(PICK)
    )
    ran = project(empty, code, ruff("E741")).bot("fix", "--json")
    assert (ran.task["status"], ran.task["attempts"]) == ("committed", 3) and empty.read("calc.py").endswith(PICK)
    shown = empty.bot("show", ran.task["id"]).out
    assert "adds a comment" in shown and "changes behaviour" in shown
    assert "Ambiguous variable name" in server.prompts[0] and "FAR" not in server.prompts[0]


def test_mypy_and_a_cast_to_any(empty, server):
    code = "from typing import Any\n\nKEPT: Any = 1\n\n\n" + PICK.replace(
        "items, wanted):", "items: list[int], wanted: int):"
    )
    server.say(
        *(
            fenced(f"def pick(items: list[int], wanted: int) -> {kind}:\n    return []\n")
            for kind in ("Any", "list[int]")
        )
    )
    ran = project(empty, code, {"mypy.ini": "[mypy]\nfiles = calc.py\nstrict = True\n"}).bot("fix", "--json")
    assert (ran.task["status"], ran.task["attempts"]) == ("committed", 2) and "-> list[int]:" in empty.read("calc.py")


def test_any_tool_can_be_added_and_an_unused_import_can_go(empty, server):
    server.say(fenced(PICK))
    project(empty, "import os\n\n\n" + PICK, {})
    ran = empty.bot("fix", "--json", "--check-cmd", f"{sys.executable} -m pyflakes calc.py")
    assert ran.task["status"] == "committed" and empty.read("calc.py").lstrip() == PICK
    assert subjects(empty) == ["calc.py: clear 1 pyflakes finding"]


def test_since_takes_only_findings_on_new_lines(empty, server):
    project(empty, PICK, ruff("Q") | {"a.py": "a = 'x'\n"}).commit({"a.py": "a = 'x'\nb = 'y'\n"})
    assert empty.bot("fix", "--since", "HEAD~").code == 0 and empty.read("a.py") == "a = 'x'\nb = \"y\"\n"


def test_findings_wait_for_a_red_suite_and_a_broken_tool_is_named(empty, server):
    before = project(empty, "import os\n" + PICK.replace("==", "!="), ruff("F")).state()
    ran = empty.bot("fix", "--json", "--only", "findings")
    assert (ran.code, ran.task["status"]) == (1, "held") and "test_pick fails" in ran.task["reason"]
    assert empty.state() == before
    empty.commit(ruff("NOPE"))
    ran = empty.bot("fix", "--only", "findings")
    assert ran.code == 2 and "ruff does not run" in ran.err


def test_every_other_edit_adds_no_finding_and_is_formatted(repo, server):
    repo.commit(ruff("E741", more="[format]\nquote-style = 'double'"))
    server.say(
        fenced("def slug(title):\n    return '-'.join(l for l in title.lower().split())\n"), RIGHT.replace('"', "'")
    )
    ran = repo.apply()
    assert "ruff E741 objects" in ran.err and ran.task["attempts"] == 2 and repo.read("words.py") == SOLVED


def test_the_hook_writes_fixes_for_staged_files_and_stops_the_commit(empty, server):
    project(empty, PICK, ruff("F") | {"old.py": "import os\n"}).write({"new.py": "import os\nx = 1\n"})
    empty.git("add", "new.py")
    assert empty.bot("hook", "--fix").code == 1 and empty.read("new.py") == "x = 1\n" and empty.status == "AM new.py\n"
    empty.git("add", "new.py")
    assert empty.bot("hook", "--fix").code == 0


GO = {
    "go.mod": "module shop\n\ngo 1.21\n",
    "a.go": "package shop\n\nfunc Same(n int) int {\n\tn = n\n\treturn n\n}\n",
    "a_test.go": 'package shop\n\nimport "testing"\n\nfunc TestSame(t *testing.T) {\n\tSame(1)\n}\n',
}
RUST = {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub fn one() -> u32 {\n    return 1;\n}\n\n#[test]\nfn it() {\n    assert_eq!(one(), 1);\n}\n",
}


@pytest.mark.parametrize(
    ("program", "files", "status", "lost"),
    [("go", GO, "held", "-\tn = n"), ("cargo-clippy", RUST, "committed", "-    return 1;")],
)
def test_go_vet_and_clippy(empty, server, program, files, status, lost):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    empty.commit(files)
    ran = empty.bot("fix", "--json")
    assert ran.task["status"] == status and lost in ran.task["diff"], ran


@pytest.mark.parametrize(
    ("path", "old", "new", "is_silenced"),
    [
        ("a.py", "x = f()\n", "x = f()  # whatever-tool: off\n", True),
        ("a.py", "x = f()\n", "x = cast(int, f())\n", True),
        ("a.py", "def f(a: int): ...\n", "def f(a): ...\n", True),
        ("a.py", "x = 1  # one two three\n", "x = 1  # one two\n", True),
        ("a.py", "x = 1  # one two three\n", "# one two\n# three\nx = 1\n", False),
        ("a.ts", "f(a);\n", "f(a as any);\n", True),
        ("a.ts", "f(a.b);\n", "f(a!.b);\n", True),
        ("a.ts", "f(a);\n", "/** @ts-ignore */\nf(a);\n", True),
        ("a.ts", "function f() {}\n", "/** Does it. */\nfunction f(): void {}\n", False),
        ("a.rs", "fn f() {}\n", "#[allow(dead_code)]\nfn f() {}\n", True),
    ],
)
def test_silencing(path, old, new, is_silenced):
    assert bool(silencing(parse(path, old), parse(path, new))) == is_silenced


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("a b.py:3:1: E501 too long", ("a b.py", 3, "E501", "too long")),
        ("a.py:3: error: wrong  [arg-type]", ("a.py", 3, "arg-type", "wrong")),
        ("a.ts(3,7): error TS6133: 'x' is unused.", ("a.ts", 3, "TS6133", "'x' is unused.")),
        ("a.py:3: note: see above", None),
    ],
)
def test_lines_of_any_tool(line, read):
    found = [(f.path, f.line, f.rule, f.message) for f in Checker("t").read(Printed(line, "", bytes))]
    assert found == ([read] if read else [])


TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "ä😀\n", "\n"]), max_size=8).map("".join)


@given(TEXTS, TEXTS, TEXTS)
def test_replacements_apply_whole_or_not_at_all(old, one, other):
    first, second = replacements_between(old, one), replacements_between(old, other)
    assert with_replacements(old, first) == with_replacements(old, first + first) == one
    if len(compatible([first, second], tuple)) == 2:
        both = with_replacements(old, first + second)
        assert all(part.text in both for part in first + second)


def test_a_test_command_that_ends_with_the_linter_gets_all_fixes_at_once(empty, server):
    code = "import os\n" + PICK.replace("[item", "list(item").replace("wanted]", "wanted)")
    project(empty, code, ruff("F401", "C400"))
    ran = empty.bot("fix", "--json", "--test-cmd", "python -m pytest && ruff check --no-cache")
    assert (ran.code, [task["status"] for task in ran.tasks]) == (0, ["committed"] * 2), ran
    assert subjects(empty) == ["Clear findings in calc.py"]
    ran = empty.bot("fix", "--json", "--test-cmd", "python -m pytest && false")
    assert ran.code == 1 and "the tests pass, but the command fails" in ran.task["reason"] and not server.headers


def test_two_rules_may_fix_one_line(empty):
    code = PICK + "\n\ndef label(n):\n    return u'a' + f'b'\n"
    project(empty, code, ruff("Q000", "UP025", "F541"))
    assert empty.bot("fix").code == 0 and 'return "a" + "b"' in empty.read("calc.py") and len(subjects(empty)) > 1


def test_no_commit_leaves_another_file_broken_until_the_next(empty):
    files = {"a.py": "import os\n", "b.py": "from a import os\n", "test_b.py": "def test_b():\n    __import__('b')\n"}
    project(empty, PICK, ruff("F401") | files).bot("fix", "a.py", "b.py")
    assert subjects(empty) == ["Clear findings in a.py, b.py"]


def test_no_commit_between_two_rules_of_a_file_fails_the_tests(empty):
    test = "def test_same():\n    text = open('a.py').read()\n    assert ('import' in text) == (\"'\" in text)\n"
    project(empty, PICK, ruff("F401", "Q000") | {"a.py": "import os\n\nx = 'a'\n", "test_a.py": test})
    ran = empty.bot("fix", "--json", "a.py")
    assert subjects(empty) == ["Clear findings in a.py"] and len({task["diff"] for task in ran.tasks}) == 2


def test_findings_in_many_files_cost_two_runs_and_are_undone_together(empty, tmp_path):
    log, files = tmp_path / "runs", {f"m{n}.py": "import os\n" + "x = 'a'\n" * 19 for n in range(10)}
    project(empty, PICK, ruff("F401", "Q000") | files)
    ran = empty.bot("fix", "--json", "--sandbox", "off", "--test-cmd", f"echo >>{log}; python -m pytest")
    assert (ran.code, len(ran.tasks), len(subjects(empty)), len(log.read_text())) == (0, 20, 1, 2)
    assert empty.bot("undo").code == 0 and all(empty.read(path) == text for path, text in files.items())


def test_prose_is_rewrapped_and_the_output_of_an_example_is_not(empty, server):
    long = "word " * 20 + "end"
    code = f'def say():\n    """Says.\n\n    {long}\n\n    >>> say()\n    {long}\n    """\n'
    server.say("no")
    project(empty, PICK, ruff("E501") | {"a.py": code}).bot("fix", "--attempts", "1")
    assert empty.read("a.py").count(long) == 1 and f">>> say()\n    {long}\n" in empty.read("a.py")
