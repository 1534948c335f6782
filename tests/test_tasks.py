"""Which comments are tasks, what they aim at, and what is left when they go."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.index.locate import locate, without_task
from bot.index.markers import ANY_GREP
from bot.languages.registry import parse
from bot.sources.comments import tasks_in
from tests.editing import target_of

PLAIN = "def f(x):\n    return x\n"


def inside(comment):
    return PLAIN.replace("    return", "".join(f"    {line}\n" for line in comment.split("\n")) + "    return")


@pytest.mark.parametrize(
    ("comment", "text", "addressed"),
    [
        ("# TODO(bot): do it", "do it", True),
        ("#fixme (BOT) do it", "do it", True),
        ("# bot: do it", "do it", True),
        ("# @bot do it", "do it", True),
        ("# TODO: @bot do it", "do it", True),
        ("# TODO（bot）：空を扱う", "空を扱う", True),
        ("# do it AI!", "do it", True),
        ("# AI! do it", "do it", True),
        ("# first this,\n# then that, ai!", "first this,\nthen that", True),
        ("# todo do it", "do it", False),
        ("# ToDo - do it", "do it", False),
        ("# FIXME(someone): do it", "do it", False),
        ("# TODO", "", False),
        ("# TODO [v2] do it", "[v2] do it", False),
        ("# TODO/FIXME: do it", "do it", False),
        ("# (FIXME: do it)", "do it)", False),
        ("# This fails\n# for zero. Fixme?", "This fails\nfor zero. Fixme?", False),
        ("# TODO: do it,\n#   and more", "do it,\nand more", False),
        ('"""TODO(bot): do it"""', "do it", True),
        ('"""\nFIXME: do it\n"""', "do it", False),
    ],
)
def test_forms(comment, text, addressed):
    (task,) = tasks_in("a.py", inside(comment))
    assert (task.text, task.addressed, task.symbol, task.question) == (text, addressed, "f", False)
    assert without_task("a.py", inside(comment), task.id) == PLAIN


@pytest.mark.parametrize(
    "line",
    [
        'x = "# TODO(bot): no"',
        'x = """\nTODO: no\n"""',
        "# todos are kept here",
        "# todo_list is sorted",
        "# todo = []",
        "# Todo Model",
        "# todo el texto va en minúsculas",
        "# todo o texto fica em minúsculas",
        "todos = []  # todo items that are left",
        "# This sorts the\n# todo list by date",
        '"""Todo item with a title."""',
        "# User: what time is it?\n# Bot: it is noon",
        "# the robot: a machine",
        "# @bot.command()",
        "# made with OpenAI!",
        '"""Saves.\n\nArgs:\n    bot: the client\n    todo (Item): what to save\n"""',
    ],
)
def test_what_is_no_task(line):
    assert tasks_in("a.py", inside(line)) == []


@pytest.mark.parametrize(
    ("path", "text", "left"),
    [
        ("a.py", "x = 1  # TODO: more\n# Kept.\ny = 2\n", "x = 1\n# Kept.\ny = 2\n"),
        ("a.py", "x = 1  # noqa  # TODO: more\n", "x = 1  # noqa\n"),
        ("a.py", "x = 1  # TODO: more  # noqa: E1\n", "x = 1  # noqa: E1\n"),
        ("a.py", "# Kept. TODO: more\nx = 1\n", "# Kept.\nx = 1\n"),
        ("a.py", "# Kept.\n# TODO: more\n#\n# Kept too.\nx = 1\n", "# Kept.\n#\n# Kept too.\nx = 1\n"),
        ("a.py", "# TODO: a\n# TODO: b\nx = 1\n", "# TODO: b\nx = 1\n"),
        ("a.py", 'def f():\n    """Käse.\n\n    TODO: more\n    """\n', 'def f():\n    """Käse.\n    """\n'),
        ("a.py", 'def f():\n    """Kept. TODO: more"""\n', 'def f():\n    """Kept."""\n'),
        ("a.py", 'def f():\n    """TODO: more\n\n    Kept.\n    """\n', 'def f():\n    """Kept.\n    """\n'),
        ("a.js", "/* TODO: more\n * and more */\nlet x;\n", "let x;\n"),
        ("a.js", "f(/* TODO: more */ 1);\n", "f(1);\n"),
        (
            "a.js",
            "/**\n * Kept.\n * @todo more\n * @param x\n */\nlet x;\n",
            "/**\n * Kept.\n * @param x\n */\nlet x;\n",
        ),
        ("a.jsx", "x = <b>\n  {/* TODO: more */}\n</b>;\n", "x = <b>\n</b>;\n"),
        ("a.rs", "/// Kept.\n// TODO: more\n/// Kept too.\nfn f() {}\n", "/// Kept.\n/// Kept too.\nfn f() {}\n"),
        ("a.sql", "select 1; -- TODO: more\n", "select 1;\n"),
        ("a.sql", "--TODO more\nselect '--TODO no';\n", "select '--TODO no';\n"),
        ("a.sql", "{#- TODO: more -#}\nselect {{ x }};\n", "select {{ x }};\n"),
        ("A.kt", "/**\n * Kept.\n * TODO: more\n */\nval a = 1\n", "/**\n * Kept.\n */\nval a = 1\n"),
        ("A.KT", "/** TODO: more */\nval a = 1\n", "val a = 1\n"),
        ("a.twig", "<p>{# TODO: more #}</p>\n", "<p></p>\n"),
        ("a.hbs", "{{!-- TODO: more --}}\n<p>\n", "<p>\n"),
        ("a.erb", "<%# TODO: more %>\n<p>\n", "<p>\n"),
        ("a.hs", "{- TODO: more -}\nx = 1\n", "x = 1\n"),
        ("a.ml", "let x = 1 (* TODO: more *)\n", "let x = 1\n"),
        ("a.lua", "--[[ TODO: more ]]\nx = 1\n", "x = 1\n"),
        ("a.R", "x <- 1 # TODO: more\n", "x <- 1\n"),
        ("a.vim", '" TODO: more\nset nu\n', "set nu\n"),
        ("a.bat", "REM TODO: more\necho a\n", "echo a\n"),
        ("a.rst", ".. todo:: more\n   and more\n\nText\n", "\nText\n"),
        ("Dockerfile", "# TODO: more\nFROM a\n", "FROM a\n"),
        ("run", "#!/bin/sh\ncat <<E\n# TODO: no\nE\n# TODO: more\n", "#!/bin/sh\ncat <<E\n# TODO: no\nE\n"),
        ("a.sh", 'echo "# TODO: no"\n# TODO: more\n', 'echo "# TODO: no"\n'),
        (
            "a.md",
            "# TODO list\n```\n<!-- TODO: no -->\n```\n<!-- TODO: a -->\n",
            "# TODO list\n```\n<!-- TODO: no -->\n```\n",
        ),
    ],
)
def test_only_the_task_leaves_a_comment(path, text, left):
    assert without_task(path, text, tasks_in(path, text)[0].id) == left


MODULE = """\
import os
<top>

LIMIT = 3<constant>

<above>
@cache
def outer(a):
    def inner():
        <nested>
        return 1
    return inner<trailing>
    <last>


class Box:
    <class>

    <method>
    async def open(self):
        <only>

<apart>

def after():
    pass
"""


@pytest.mark.parametrize(
    ("spot", "symbol"),
    {
        "top": None,
        "constant": "LIMIT",
        "above": "outer",
        "nested": "outer.inner",
        "trailing": "outer",
        "last": "outer",
        "class": "Box",
        "method": "Box.open",
        "only": "Box.open",
        "apart": None,
    }.items(),
)
def test_targets(spot, symbol):
    text = MODULE.replace(f"<{spot}>", "# TODO: work")
    for other in ("top", "constant", "above", "nested", "trailing", "last", "class", "method", "apart"):
        text = text.replace(f"<{other}>", "")
    target, task = target_of(text.replace("<only>", "pass"))
    assert task.symbol == symbol == (target.symbol and target.symbol.key)
    assert "TODO" not in target.source.text and (symbol or target.start == target.end)


def test_a_new_function_goes_beside_the_next_one():
    assert tasks_in("a.py", f"# bot: add a function g that doubles\n{PLAIN}")[0].symbol is None


def test_ids_survive_moves_and_tell_symbols_apart():
    first, second = tasks_in("a.py", inside("# TODO: x") + inside("# TODO: x").replace("def f", "def g"))
    assert first.id != second.id
    assert tasks_in("a.py", "import os\n\n\n" + inside("# TODO: x"))[0].id == first.id


@pytest.mark.parametrize("path", ["a.sh", "a.py"])
def test_like_comments_are_two_tasks_and_each_outlives_the_other(path):
    text = "# TODO: x\nf(1)\n\n# TODO: x\nf(1)\n"
    first, second = tasks_in(path, text)
    left = without_task(path, text, first.id)
    assert left == "f(1)\n\n# TODO: x\nf(1)\n" == without_task(path, left, first.id)
    assert without_task(path, left, second.id) == "f(1)\n\nf(1)\n"


def test_a_skipped_file_that_is_named_says_so(empty):
    files = {"a.ipynb": "notebook", "vendor/a.py": "vendored", "ignored.py": "ignored", "made.py": "generated"}
    empty.commit(dict.fromkeys(files, "# @generated\n# TODO: x\n") | {".gitignore": "ignored.py\n"})
    notes = empty.bot("list", *files).err.splitlines()
    assert all(path in note and why in note for (path, why), note in zip(files.items(), notes, strict=False))
    assert notes[4:] == ["no tasks"] == empty.bot("list").err.splitlines()


def test_a_question():
    assert tasks_in("a.py", inside("# why is this so? AI?"))[0].question


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ('so that f("A b") == "a-b" and f(")") == [1, 2].', [('f("A b")', '"a-b"'), ('f(")")', "[1, 2]")]),
        ("`f(1)` -> 2.5, f(None) raises TypeError", [("f(1)", "2.5"), ("f(None)", "TypeError")]),
        ("currently f(1) == 3; f(2) returns 5 instead of 4", []),
        ("f(1) is slow; use len(x) == 0", []),
    ],
)
def test_examples_in_a_comment(comment, expected):
    target, task = target_of(inside(f"# bot: {comment}"))
    assert [(example.code, example.want or example.raises) for example in target.examples(task.text)] == expected


PIECES = ["TODO", "todo:", "bot:", "(bot)", "AI!", "#", " ", "x", "é", "：", "\n    # ", "*/", '"', "\t", "noqa"]


@given(st.lists(st.sampled_from(PIECES), max_size=8), st.booleans())
def test_removing_a_comment_never_changes_code(pieces, trailing):
    comment = "# " + "".join(pieces)
    text = f"def f(x):\n    y = 'é'{'  ' if trailing else chr(10) + '    '}{comment}\n    return x\n"
    for task in tasks_in("a.py", text):
        left = locate("a.py", text, task.id).source
        assert left.shape() == parse("a.py", text).shape() and len(left.text) < len(text)


def test_list_skips_what_is_not_the_users_source(empty):
    comment = "# TODO: x\n"
    skipped = {"ignored.py": comment, "vendor/a.py": comment, "b.bin": f"\0{comment}", "marked.py": comment}
    skipped |= {"made.py": f"# Generated by a tool. DO NOT EDIT.\n{comment}", "big.py": comment + "x = 1\n" * 400_000}
    empty.write({".gitignore": "ignored.py\n", ".gitattributes": "marked.py linguist-generated\n"} | skipped)
    empty.commit({"old.py": comment})
    empty.write({"sub dir/ü.py": b"\xef\xbb\xbf" + (inside("# TODO: a") + "# bot: b\n").replace("\n", "\r\n").encode()})
    ran = empty.bot("list", "--json")
    assert [(task["path"], task["line"]) for task in ran.tasks] == [
        ("sub dir/ü.py", 4),
        ("old.py", 1),
        ("sub dir/ü.py", 2),
    ]
    assert "big.py is over 2 MB" in ran.err
    assert len(empty.bot("list", "--json", "--since", "HEAD").tasks) == 2
    assert empty.bot("list", "--json", "ü.py:3", cwd="sub dir").task["text"] == "a"


def test_the_search_for_markers_uses_no_escape_that_macos_lacks():
    assert set(re.findall(r"\\(.)", ANY_GREP)) <= set("()?")
