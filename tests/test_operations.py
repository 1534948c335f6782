"""Requests that code does without a model: each is right, or refused with the reason."""

import json
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.authors.base import Draft, Feedback
from bot.authors.exact.author import ExactAuthor
from bot.authors.exact.imports import imported, without_imports
from bot.core.errors import BotError, Impossible
from bot.core.task import Task
from bot.git.repo import Repo
from bot.index.definitions import Index
from bot.languages.registry import parse
from bot.sources.requests.operations import Operations
from tests.checkout import BASICS


def done(empty, files, request):
    """The files that a request changes, or None if it is no exact operation."""
    empty.commit(files)
    repo = Repo(empty.root)
    if not (operation := Operations(Index(repo, repo.tree("HEAD")), ()).read(request)):
        return None
    change = ExactAuthor(Task("", "", 0, None, request), operation).write("", Feedback(), Draft())
    return {edit.path: edit.after for edit in change.edits}


UTIL = "import os\nimport re\n\nSIZE = 2\n\n\n# Old.\ndef old_name():\n    return os.sep\n\n"
UTIL += "\ndef kept():\n    return re.I\n"
WITHOUT_OLD = "import re\n\nSIZE = 2\n\n\ndef kept():\n    return re.I\n"
COUNT = "def count(text):\n    return len(text.split())\n"
EXACT = [
    ({"u.py": UTIL}, "delete the unused function old_name", {"u.py": WITHOUT_OLD}),
    (
        {"a.ts": 'import { x, y } from "./b";\n\nexport const a = x;\n\n/** Old. */\nfunction b() {\n  return y;\n}\n'},
        "remove b from a.ts",
        {"a.ts": 'import { x } from "./b";\n\nexport const a = x;\n'},
    ),
    (
        {
            "a.py": "import os, re\nfrom x import (\n    a,\n    b as c,\n)\n\n"
            "\ndef remove_from_index():\n    return re, a\n"
        },
        "remove the unused imports",
        {"a.py": "import re\nfrom x import (\n    a,\n)\n\n\ndef remove_from_index():\n    return re, a\n"},
    ),
    (
        {"p/__init__.py": "", "p/u.py": UTIL, "t.py": "from p.u import kept, old_name as o\n\nprint(kept, o)\n"},
        "move old_name to paths.py",
        {
            "p/paths.py": "import os\n\n\n# Old.\ndef old_name():\n    return os.sep\n",
            "p/u.py": WITHOUT_OLD,
            "t.py": "from p.u import kept\nfrom p.paths import old_name as o\n\nprint(kept, o)\n",
        },
    ),
    (
        {
            "a.js": 'import { x } from "./x.js";\n\nfunction f() {\n  return x;\n}\n\nexport const g = f();\n',
            "lib/b.js": "export const h = 1;\n",
        },
        "move f to lib/b.js",
        {
            "a.js": 'import { f } from "./lib/b.js";\n\nexport const g = f();\n',
            "lib/b.js": 'import { x } from "../x.js";\n\nexport const h = 1;\n\n'
            "export function f() {\n  return x;\n}\n",
        },
    ),
    (
        {"a.py": 'n = 1\n\n\ndef f(n=n):\n    """:param n: so many"""\n    return dict(n=n).n\n\n\nf(n=2)\n'},
        "rename the parameter n of f to size",
        {
            "a.py": 'n = 1\n\n\ndef f(size=n):\n    """:param size: so many"""\n    return dict(n=size).n\n\n'
            "\nf(size=2)\n"
        },
    ),
    (
        {"a.js": "const t = 0;\nfunction f(o) {\n  const t = o.t;\n  return { t };\n}\n"},
        "rename t in f to total",
        {"a.js": "const t = 0;\nfunction f(o) {\n  const total = o.t;\n  return { t: total };\n}\n"},
    ),
    (
        {"a.md": "See http://a.org/x.\n", "b.py": 'U = "http://a.org/x"\n', "CHANGELOG.md": "http://a.org/x\n"},
        "replace http://a.org/x with https://b.org everywhere",
        {"a.md": "See https://b.org.\n", "b.py": 'U = "https://b.org"\n'},
    ),
    ({"a.md": "recieve, recieved\n"}, "docs: fix typo recieve -> receive", {"a.md": "receive, recieved\n"}),
    ({"a.py": "LIMIT: float = 1.5  # s\n"}, "set LIMIT to 30", {"a.py": "LIMIT: float = 30.0  # s\n"}),
    ({"a.js": "export const MODE = 'a';\n"}, "change MODE to 'fast'", {"a.js": "export const MODE = 'fast';\n"}),
    (
        {"pyproject.toml": "[tool.x]\nline-length   = 88  # wide\n"},
        "set line-length to 100",
        {"pyproject.toml": "[tool.x]\nline-length   = 100  # wide\n"},
    ),
    (
        {"c.yml": "db:\n    port: 1 # p\n    name:   a\n"},
        'set db.name to "no" in c.yml',
        {"c.yml": 'db:\n    port: 1 # p\n    name:   "no"\n'},
    ),
    (
        {"package.json": '{\n\t"version": "1.9",\n\t"a": [1,2]\n}\n'},
        "bump the version to 1.10",
        {"package.json": '{\n\t"version": "1.10",\n\t"a": [1,2]\n}\n'},
    ),
    (
        {"requirements.txt": "flask-login==1\nFlask[async]==2.0  # web\n"},
        "upgrade Flask to 3.0.3",
        {"requirements.txt": "flask-login==1\nFlask[async]==3.0.3  # web\n"},
    ),
    (
        {"package.json": '{"dependencies": {"qs": "^6.1.0"}}\n'},
        "deps: qs@6.2.0",
        {"package.json": '{"dependencies": {"qs": "^6.2.0"}}\n'},
    ),
    (
        {
            "m.py": COUNT,
            "setup.cfg": "[e]\nwc = m:count\n",
            "a.md": "Call `count`, to count.\n",
            "t.py": 'patch("m.count")\n',
        },
        "rename count to tally",
        {
            "m.py": COUNT.replace("count", "tally"),
            "setup.cfg": "[e]\nwc = m:tally\n",
            "a.md": "Call `tally`, to count.\n",
            "t.py": 'patch("m.tally")\n',
        },
    ),
    (
        {"m.py": "import json\n\n\nclass E(json.JSONEncoder):\n    def own_step(self):\n        pass\n"},
        "rename own_step to step",
        {"m.py": "import json\n\n\nclass E(json.JSONEncoder):\n    def step(self):\n        pass\n"},
    ),
]


@pytest.mark.parametrize(("files", "request_", "changed"), EXACT, ids=[case[1] for case in EXACT])
def test_an_exact_operation(empty, files, request_, changed):
    assert done(empty, files, request_) == changed


NOTEBOOK = json.dumps({"cells": [{"source": ["from m import count\n", "count('a')"]}]})
REFUSED = [
    ({"u.py": UTIL, "a.html": "{{ old_name() }}\n"}, "delete old_name", "a.html:1"),
    ({"u.py": "@app.route('/')\ndef home():\n    pass\n"}, "delete home", "decorator"),
    ({"u.py": UTIL, "t.py": "import u\n\nu.old_name()\n"}, "move old_name to v.py", "t.py:3"),
    ({"u.py": "A = 1\n\n\ndef f():\n    return A\n\n\nB = f()\n"}, "move f to v.py", "import each other"),
    ({"a.py": "def f(a):\n    return locals()\n"}, "rename the parameter a of f to b", "by its spelling"),
    ({"a.py": "def f(a):\n    b = a\n"}, "rename the parameter a of f to b", "in use"),
    ({"a.py": "def f(a):\n    pass\n\n\ng = partial(f, a=1)\n"}, "rename the parameter a of f to b", "a.py:5"),
    ({"m.py": COUNT, "n.ipynb": NOTEBOOK}, "rename count to tally", "n.ipynb:1"),
    (
        {"m.py": COUNT, "bin/tool": "#!/usr/bin/env python\nfrom m import count\n"},
        "rename count to tally",
        "bin/tool:2",
    ),
    ({"m.py": COUNT, "d.py": "import_module('m').count('a')\n"}, "rename count to tally", "d.py:1"),
    ({"m.py": COUNT, "d.py": "import m\ngetattr(m, 'count')\n"}, "rename count to tally", "d.py:2"),
    (
        {"m.py": "import ast\n\n\nclass V(ast.NodeVisitor):\n    def visit_Foo(self):\n        pass\n"},
        "rename visit_Foo to a",
        "override",
    ),
    ({"requirements.txt": "flask>=2,<3\n"}, "upgrade flask to 3.0", "upper bound"),
    ({"package.json": '{"dependencies": {"qs": "6.1.0"}}', "yarn.lock": "qs@6.1.0\n"}, "bump qs to 6.2.0", "stale"),
    ({"c.yml": "a:\n  port: 1\nb:\n  port: 2\n"}, "set port to 3", "could be a.port in c.yml, b.port"),
    ({"a.py": "NAME = 'a'\n"}, "change NAME to uppercase", "describe it"),
    ({"a.md": "v1.2 of this, v1.2 of that\n"}, "change v1.2 to v1.3", 'or say "everywhere"'),
    ({".github/workflows/a.yml": f"- uses: actions/cache@{'a' * 40}\n"}, "bump actions/cache to v5", "a hash"),
    ({"a.py": "LIMIT = 1\n"}, "set LIMIT to 2x", "put it in quotes"),
]


@pytest.mark.parametrize(("files", "request_", "reason"), REFUSED, ids=[case[2] for case in REFUSED])
def test_an_operation_in_doubt_is_refused(empty, files, request_, reason):
    with pytest.raises((Impossible, BotError), match=reason):
        done(empty, files, request_)


@pytest.mark.parametrize(
    "request_",
    [
        "remove old_name from kept",
        "replace re with regex",
        "set SIZE to 3 if it is a weekday",
        "change kept to return 1",
    ],
)
def test_what_only_looks_exact_is_left_to_the_model(empty, request_):
    assert done(empty, {"u.py": UTIL}, request_) is None


@given(st.sets(st.sampled_from("abcde")), st.booleans())
def test_any_imports_can_go_and_the_others_stay(names, is_python):
    python = "import a, b.x\nfrom y import (\n    c,  # one\n    z as d,\n    e\n)\n"
    source = (
        parse("m.py", python)
        if is_python
        else parse("m.ts", 'import a, { b, z as c } from "y";\nconst { d, e } = require("x");\n')
    )
    left = without_imports(source, names)
    assert not left.syntax_error(source) and {item.name for item in imported(left)} == set("abcde") - names


def test_an_operation_is_committed_on_a_passing_suite_without_a_server(empty, server):
    empty.commit(BASICS | {"u.py": UTIL.replace("\n", "\r\n"), "test_u.py": "def test_it():\n    import u\n"})
    ran = empty.apply("-m", "delete old_name")
    assert (ran.code, ran.task["evidence"]) == (0, "passing") and empty.read("u.py") == WITHOUT_OLD.replace(
        "\n", "\r\n"
    )
    assert empty.git("log", "-1", "--format=%s") == "Delete old_name\n" and not server.headers
    assert empty.bot("undo").out.startswith("reverted")
    assert "delete old_name\n    the tests pass" in empty.bot("log").out


COMPILED = {
    "go": (
        "go vet ./...",
        {
            "go.mod": "module m\n\ngo 1.21\n",
            "a/a.go": "package a\n\nfunc Check(n int) int { return n }\n",
            "b.go": 'package m\n\nimport "m/a"\n\nvar X = a.Check(1)\n',
        },
    ),
    "rustc": (
        "rustc --crate-type lib --edition 2021 --emit metadata src/lib.rs",
        {
            "src/lib.rs": "mod a;\nuse a::Check;\npub fn f() -> i32 { Check(1) }\n",
            "src/a.rs": "pub fn Check(n: i32) -> i32 { n }\n",
        },
    ),
    "javac": (
        "javac A.java B.java",
        {
            "A.java": "class A {\n  static int Check(int n) { return n; }\n}\n",
            "B.java": "class B { int x = A.Check(1); }\n",
        },
    ),
}


@pytest.mark.integration
@pytest.mark.parametrize("program", COMPILED)
def test_renames_compile(empty, program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    command, files = COMPILED[program]
    for request in ("rename Check to Verify", "rename the parameter n of Verify to size"):
        empty.write(files := done(empty, files, request))
    assert subprocess.run(command.split(), cwd=empty.root).returncode == 0 and "size" in "".join(files.values())
