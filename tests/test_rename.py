"""Renames. In each sample, @ stands where the name must change, and every other use of it must stay."""

import pytest

from bot.authors.rename.rewrite import rename_edits
from bot.core.errors import BotError, Impossible
from bot.edit.replay import replay
from bot.git.repo import Repo
from bot.index.definitions import Index
from bot.sources.requests.intent import read_renaming
from bot.sources.requests.renaming import find_subject
from tests.checkout import BASICS

PYTHON = {
    "src/app/__init__.py": 'from .auth import @\n\n__all__ = ["@"]\n',
    "src/app/auth.py": '''\
def @(token):
    """check_token says whether a token is good."""
    return token == "check_token"


def check_token_twice(token):
    return f"é{@(token)}" and @(token)  # check_token


def shadowed(check_token):
    return dict(check_token=check_token)
''',
    "src/app/session.py": "class Session:\n    def check_token(self):\n        return self.check_token\n",
    "my tests/test_auth.py": """\
import app.auth
from app import @ as check
from app.session import Session
from elsewhere import check_token


def test_it():
    assert app.auth.@("check_token") and check("check_token") and Session().check_token() and check_token
""",
}
PYTHON_METHOD = {
    "shapes.py": """\
class Shape:
    def @(self):
        return 0


class Square(Shape):
    def @(self):
        return super().@() + 1


class Country:
    def area(self):
        return 2


def report():
    return Square().@() + Country().area()
"""
}
PYTHON_CLASS = {"a.py": 'class @:\n    def up(self) -> "list[@]":\n        return [@(), "Node"]\n'}
PYTHON_GLOBAL = {
    "a.py": "@ = 0\n\n\ndef up():\n    global @\n    @ += 1\n\n\ndef own():\n    total = 1\n    return total\n"
}
ES_MODULES = {
    "lib/auth.js": "export function @(t) { return t === 'checkToken' || `${@(t)}`; } // checkToken\n",
    "lib/index.js": "export * from './auth.js';\n",
    "lib/other.js": "export const checkToken = () => 1;\nexport class S { checkToken() { this.checkToken(); } }\n",
    "a.jsx": "import { @ } from './lib';\nconst f = (checkToken) => checkToken(1);\nexport default <a b={@(1)} />;\n",
    "b.js": "import * as auth from './lib/auth.js';\nimport { checkToken, S } from './lib/other.js';\n"
    "auth.@(checkToken(), new S().checkToken());\n",
    "c.ts": "import { @ as check } from './lib/auth';\nexport { @ } from './lib/auth';\ncheck(1);\n",
}
COMMON_JS = {
    "lib/auth.js": "function @(t) { return t; }\nmodule.exports = { @ };\n",
    "lib/more.js": "const { @ } = require('./auth');\nexports.@ = @;\n",
    "a.js": "const auth = require('./lib/more');\nauth.@(1);\nrequire('./lib/auth.js').@(2);\n"
    "function f() { if (f) { var checkToken = 1; } return checkToken; }\n",
}
TYPESCRIPT_METHOD = {
    "a.ts": """\
class Cart { @(): number { return 1; } twice() { return this.@() * 2; } }
class Bill { total() { return this.total; } }
function f(cart: Cart, bill: Bill) { const other = new Cart(); return cart.@() + bill.total() + other.@(); }
"""
}
TYPESCRIPT_TYPE = {
    "a.ts": "export interface @ { id: number }\nexport const all: @[] = [];\n",
    "b.tsx": "import type { @ } from './a';\nexport const f = (u: @) => <p>User</p>;\n",
}
GO = {
    "go.mod": "module example.com/m\n",
    "auth/a.go": 'package auth\n\nfunc @(s string) bool { return s == "Check" }\n\ntype T struct{ Check bool }\n',
    "auth/b.go": 'package auth\n\nfunc f(t T) T {\n\tif Check := @(""); Check {\n\t\treturn T{Check: t.Check}\n\t}\n'
    '\treturn T{Check: @("")}\n}\n',
    "main.go": 'package main\n\nimport a "example.com/m/auth"\n\nfunc Check() {}\n\nfunc main() { a.@(""); Check() }\n',
}
GO_METHOD = {
    "a.go": "package a\n\ntype Cart struct{}\ntype Bill struct{}\n\nfunc (c *Cart) @() int { return c.@() }\n"
    "func (b Bill) Total() int {\n\tc := &Cart{}\n\treturn c.@() + b.Total()\n}\n"
}
RUST = {
    "src/lib.rs": "mod auth;\nmod other;\nuse auth::{@, S};\n"
    "pub fn f(s: S) -> bool { @(1) && other::check() && s.check }\n",
    "src/other.rs": "pub fn check() -> bool { check() }\n",
    "src/auth.rs": """\
pub struct S { pub check: bool }
pub fn @(n: u8) -> bool { let check = @(n); check }
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn t() { assert!(@(1), "check"); assert!(crate::auth::@(1)); }
}
""",
}
RUST_METHOD = {
    "src/lib.rs": """\
struct Cart;
struct Bill;
impl Cart { fn @(&self) -> u8 { self.@() + Self::@(self) } }
impl Bill { fn total(&self, c: &Cart) -> u8 { assert!(c.@() > 0); self.total(c) } }
"""
}
RUST_TYPE = {"src/lib.rs": "struct @;\nimpl @ {\n    fn new() -> @ { @ }\n}\nfn f() { @::new(); }\n"}
JAVA_METHOD = {
    "p/Cart.java": "package p;\nclass Cart {\n  int total;\n  int @() { return total; }\n"
    "  int @(int n) { return @() + this.@(); }\n}\n",
    "p/Bill.java": "package p;\nclass Bill {\n  int total() { return total(); }\n"
    "  int f(Cart c) { Runnable r = c::@; return c.@() + new Cart().@(1) + total(); }\n}\n",
}


def edits_for(checkout, request):
    repo = Repo(checkout.root)
    return rename_edits(find_subject(read_renaming(request), (), Index(repo, repo.tree("HEAD"))))


def filled(files, name):
    return {path: text.replace("@", name) for path, text in files.items()}


@pytest.mark.parametrize(
    ("files", "old", "where"),
    [
        (PYTHON, "check_token", " in auth.py"),
        (PYTHON_METHOD, "area", " in Square"),
        (PYTHON_CLASS, "Node", ""),
        (PYTHON_GLOBAL, "total", ""),
        (ES_MODULES, "checkToken", " in lib/auth.js"),
        (COMMON_JS, "checkToken", " in lib/auth.js"),
        (TYPESCRIPT_METHOD, "total", " of Cart"),
        (TYPESCRIPT_TYPE, "User", ""),
        (GO, "Check", " in a.go"),
        (GO_METHOD, "Total", " of Cart"),
        (RUST, "check", " in auth.rs"),
        (RUST_METHOD, "total", " of Cart"),
        (RUST_TYPE, "Cart", ""),
        (JAVA_METHOD, "total", " of Cart"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else value,
)
def test_exactly_the_references_change(empty, files, old, where):
    before = filled(files, old)
    empty.commit(before)
    edits = edits_for(empty, f"rename {old}{where} to Fresh")
    assert before | {edit.path: edit.after for edit in edits} == filled(files, "Fresh")


def test_a_shorthand_property_keeps_its_key(empty):
    empty.commit({"a.js": "export function go() {}\nexport const table = { go };\ntable.go();\n"})
    (edit,) = edits_for(empty, "rename go to run")
    assert edit.after == "export function run() {}\nexport const table = { go: run };\ntable.go();\n"


def test_a_java_class_takes_its_file_along_with_its_line_ends(empty):
    cart = "package p;\r\npublic class @ {\r\n  @() {}\r\n}\r\n"
    user = "package q;\nimport p.@;\nclass U { @ c = new p.@(); }\n"
    empty.commit(
        filled({"p/Cart.java": cart, "q/U.java": user}, "Cart") | {"r/V.java": "import x.Cart;\nclass V { Cart c; }\n"}
    )
    made = {
        edit.path: replay(edit, edit.before and empty.read(edit.path).encode())
        for edit in edits_for(empty, "rename Cart to Bag")
    }
    expected = {path: text.encode() for path, text in filled({"p/Bag.java": cart, "q/U.java": user}, "Bag").items()}
    assert made == expected | {"p/Cart.java": None}


@pytest.mark.parametrize(
    ("files", "request_", "reason"),
    [
        ({"a.py": "def a():\n    pass\n\n\ndef f(b):\n    return a()\n"}, "a to b", "in use at a.py:5"),
        ({"a.py": "def a():\n    pass\n"}, "a to lambda", "does not parse"),
        ({"a.py": "class A:\n    def get(self):\n        pass\n\n\ndef f(x):\n    x.get()\n"}, "get to b", "a.py:7"),
        ({"a.js": "class A { run() {} }\nclass B { run() {} }\nconst f = (x) => x.run();\n"}, "A.run to b", "a.js:3"),
        ({"a.js": "class A { setCode(c) { this.reply.setCode(c); } }\n"}, "setCode to b", "cannot tell"),
        ({"a.js": "export function go() {}\n", "b.js": "import { go } from '@/a';\n"}, "go to b", "b.js:1"),
        ({"a.js": "export function go() {}\n", "b.vue": "<script>go()</script>\n"}, "go to b", "b.vue"),
        ({"a.go": "package a\ntype I interface{ Go() }\ntype T int\nfunc (T) Go() {}\n"}, "Go to B", "a.go:2"),
        ({"a.rb": "def go\nend\n"}, "go to b", "ruby cannot be told apart"),
    ],
)
def test_a_rename_in_doubt_is_refused(empty, files, request_, reason):
    empty.commit(files)
    with pytest.raises(Impossible, match=reason):
        edits_for(empty, f"rename {request_}")


def test_an_ambiguous_or_unknown_name_lists_real_ones(empty):
    empty.commit(filled(PYTHON, "check_token"))
    with pytest.raises(
        BotError, match=r"check_token \(src/app/auth.py:1\), Session.check_token \(src/app/session.py:2"
    ):
        edits_for(empty, "rename check_token to b")
    with pytest.raises(BotError, match="not defined") as caught:
        edits_for(empty, "rename shadowd to b")
    assert "shadowed (src/app/auth.py:10)" in caught.value.hint


def test_a_rename_is_tested_committed_and_undone_without_a_server(empty, server):
    files = {
        "a.py": "\ufeffdef @():\r\n\treturn 1\r\n",
        "test_a.py": "from a import @\n\n\ndef test_a():\n    assert @()\n",
    }
    empty.commit(BASICS | filled(files, "one"))
    ran = empty.apply("-m", "Could you rename one to unit?")
    assert (ran.task["status"], ran.task["evidence"], ran.task["symbol"]) == ("committed", "exercised", "unit"), ran
    assert {path: empty.read(path) for path in files} == filled(files, "unit") and empty.status == ""
    before = empty.state()
    assert empty.apply("-m", "undo", "--dry-run").task["status"] == "skipped" and empty.state() == before
    assert empty.apply("-m", "undo that").task["status"] == "committed"
    assert {path: empty.read(path) for path in files} == filled(files, "one")
    assert not server.headers


def test_a_rename_that_breaks_a_test_is_not_committed(empty):
    test = "import a\n\n\ndef test_a():\n    assert getattr(a, 'o' + 'ne')()\n"
    empty.commit(BASICS | {"a.py": "def one():\n    return 1\n", "test_a.py": test})
    before = empty.state()
    ran = empty.apply("-m", "rename one to unit")
    assert (ran.code, ran.task["attempts"]) == (1, 1) and "test_a fails" in ran.task["reason"]
    assert empty.state() == before


def test_a_rename_in_a_newer_python_than_the_bots(empty):
    source = 'type Num = int\n\n\ndef count[T](v: T) -> Num:\n    return 1\n\n\nprint(f"é{count("count")}")\n'
    empty.commit({"m.py": source})
    empty.apply("-m", "rename count to size", "--test-cmd", "true", "--require", "passing")
    assert empty.read("m.py") == source.replace("count", "size", 2)
