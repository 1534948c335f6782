"""`bot fix` on failing tests: their causes, the suspects, and where the attempts go."""

import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.index.definitions import MAX_SOURCE_FILES
from bot.verify.frames import Frames
from tests.checkout import BASICS
from tests.scripted import fenced

pytestmark = pytest.mark.integration

SHOP = """\
def rate(kind):
    if kind == "food":
        return 7
    return 20


def tax(price, kind):
    return price * rate(kind) // 100


def label(item):
    return item["title"].upper()
"""
TESTS = """\
from shop import label, tax


def test_books():
    assert tax(100, "book") == 20


def test_food():
    assert tax(100, "food") == 5


def test_label():
    assert label({"name": "a"}) == "A"


def test_other_label():
    assert label({"name": "b"}) == "B"
"""
RATE = fenced('def rate(kind):\n    if kind == "food":\n        return 5\n    return 20\n')
LABEL = fenced('def label(item):\n    return item["name"].upper()\n')
MENDED = SHOP.replace("7", "5").replace("title", "name")
ONE_BUG = MENDED.replace("5", "7")


def able(body):
    """Mends the function that it is asked for, and leaves any other as it is."""
    name = re.search(r"function `(\w+)`", body["messages"][0]["content"])[1]
    return {"rate": RATE, "label": LABEL}.get(name, "no")


def project(empty, shop=SHOP):
    empty.commit(BASICS | {"shop.py": shop, "test_shop.py": TESTS})
    return empty


def test_two_causes_are_two_tasks_that_land_together(empty, server):
    server.say(able)
    ran = project(empty).bot("fix", "--json", "--no-repair")
    assert [(task["symbol"], task["status"]) for task in ran.tasks] == [("rate", "committed"), ("label", "committed")]
    assert ran.tasks[1]["text"] == "make test_label, test_other_label pass"
    assert ran.code == 0 and empty.read("shop.py") == MENDED and empty.status == ""
    assert "1. rate (shop.py:1)" in ran.err and re.search(r"1\. label \(shop.py:11\):.*in the traceback", ran.err)


def test_attempts_are_shared_along_the_ranking_and_tests_stay(empty, server):
    server.say(fenced('def test_food():\n    assert tax(100, "food") == 7\n'))
    before = project(empty, ONE_BUG).state()
    ran = empty.bot("fix", "--json", "--no-repair")
    asked = [re.search(r"function `(\w+)`", prompt)[1] for prompt in server.prompts]
    assert asked[0] == "rate" and set(asked) == {"rate", "tax"} and asked.count("rate") > asked.count("tax")
    assert (ran.code, ran.task["status"]) == (1, "failed") and empty.state() == before


def test_a_green_suite_needs_no_model(empty, server):
    ran = project(empty, MENDED).bot("fix")
    assert ran.code == 0 and "no test fails" in ran.err and not server.headers


@pytest.mark.parametrize(
    "request_",
    [
        "make test_label pass",
        'Traceback (most recent call last):\n  File "/home/dev/my shop/test_shop.py", line 13, in test_label\n'
        '  File "/usr/lib/python3.12/shop.py", line 2, in rate\n  File "/home/dev/my shop/shop.py", line 12, in label\n'
        "KeyError: 'title'",
    ],
)
def test_a_request_about_failing_tests_comes_here(empty, server, request_):
    server.say(able)
    ran = project(empty, MENDED.replace("name", "title")).apply("-m", request_, "--no-repair")
    assert (ran.task["symbol"], ran.task["evidence"]) == ("label", "witnessed") and empty.read("shop.py") == MENDED


def test_paths_and_since_narrow_it(empty, server):
    project(empty, ONE_BUG).commit({"other.py": "x = 1\n"})
    for arguments in (["other.py"], ["--since", "HEAD~"]):
        assert "about other code" in empty.bot("fix", *arguments).err and not server.requests


def test_a_suite_that_hangs_is_a_failure_with_a_place(empty, server):
    server.say(able)
    project(empty, MENDED.replace("        return 5", "        while kind:\n            pass"))
    ran = empty.bot("fix", "--json", "--test-timeout", "5")
    assert re.search(r"did not end within.*\n  1\. rate", ran.err), ran.err
    assert ran.task["status"] == "committed" and empty.read("shop.py") == MENDED


JAVASCRIPT = {
    "package.json": '{"type": "module", "scripts": {"test": "node --test"}}',
    "shop.js": 'const rate = (kind) => {\n  if (kind === "food") return 7;\n  return 20;\n};\n\n'
    "export function tax(price, kind) {\n  return (price * rate(kind)) / 100;\n}\n",
    "shop.test.js": 'import assert from "node:assert";\nimport { test } from "node:test";\n'
    'import { tax } from "./shop.js";\n\ntest("books", () => {\n  assert.equal(tax(100, "book"), 20);\n});\n'
    'test("food", () => {\n  assert.equal(tax(100, "food"), 5);\n});\n',
}
GO = {
    "go.mod": "module shop\n\ngo 1.21\n",
    "shop.go": "package shop\n\nfunc rate(rates []int) int {\n\treturn rates[1]\n}\n\n"
    "func Tax(price int) int {\n\treturn price * rate([]int{5}) / 100\n}\n",
    "shop_test.go": 'package shop\n\nimport "testing"\n\nfunc TestTax(t *testing.T) {\n\tif Tax(100) != 5 {\n'
    "\t\tt.Fail()\n\t}\n}\n",
}
RUST = {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub fn rate() -> u32 {\n    7\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn food() {\n"
    "        assert_eq!(super::rate(), 5);\n    }\n}\n",
}


@pytest.mark.parametrize(
    ("program", "files", "reply"),
    [
        ("node", JAVASCRIPT, 'const rate = (kind) => {\n  if (kind === "food") return 5;\n  return 20;\n};\n'),
        ("go", GO, "func rate(rates []int) int {\n\treturn rates[0]\n}\n"),
        ("cargo", RUST, "pub fn rate() -> u32 {\n    5\n}\n"),
    ],
)
def test_other_languages(empty, server, program, files, reply):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    empty.commit(files)
    server.say(fenced(reply, ""))
    ran = empty.bot("fix", "--json", "--only", "tests")
    assert "1. rate (" in ran.err and (ran.task["symbol"], ran.task["status"]) == ("rate", "committed"), ran


FILES = [
    "src/app/core.py",
    "core.py",
    "web/a b/x.ts",
    "src/main/java/com/x/Cart.java",
    "a/m.go",
    "b/m.go",
    "src/lib.rs",
]


@pytest.mark.parametrize(
    ("text", "frames"),
    [
        ('File "C:\\dev\\src\\app\\core.py", line 3, in f\nFile "/x/core.py", line 9', [(FILES[1], 9), (FILES[0], 3)]),
        ('File "/v/lib/python3.11/site-packages/app/core.py", line 3, in f', [(FILES[0], 3)]),
        ('File "/v/lib/python3.11/site-packages/click/core.py", line 3, in f', []),
        ("    at f (/srv/web/a b/x.ts:4:2)\n    at g (/srv/node_modules/y/x.ts:1:1)", [(FILES[2], 4)]),
        ("    at file:///srv/web/a%20b/x.ts:4:2", [(FILES[2], 4)]),
        ("\tat com.x.Cart.total(Cart.java:12)\n\tat java.base/java.util.List.of(List.java:1)", [(FILES[3], 12)]),
        ("    m.go:7: wrong", [("b/m.go", 7)]),
        ("thread 'a' panicked at src/lib.rs:2:5:", [("src/lib.rs", 2)]),
    ],
)
def test_frames(text, frames):
    assert Frames(FILES).of(text, near="shop/b::TestIt") == frames


@given(
    st.lists(st.sampled_from([*FILES, 'File "', '", line ', ":", "7", " ", "\n", "(", ")", "at ", "/"]), max_size=12)
)
def test_frames_are_always_in_the_repository(pieces):
    assert all(path in FILES for path, _ in Frames(FILES).of("".join(pieces)))


@pytest.mark.parametrize("pasted", ["why?\n{}", "{}\nwhat causes this?"])
def test_a_question_about_a_traceback_changes_nothing(empty, server, pasted):
    server.say("The item has no title.")
    broken, traceback = MENDED.replace("name", "title"), '  File "shop.py", line 12, in label\nKeyError: 1'
    ran = project(empty, broken).apply("-m", pasted.format(traceback))
    assert ran.task["status"] == "answered" and empty.read("shop.py") == broken


def test_cause_is_found_among_more_files_than_a_written_request_may_index(empty, server):
    server.say(able)
    project(empty, ONE_BUG).commit({f"a{n // 100}/test_shop_{n}.ts": "" for n in range(MAX_SOURCE_FILES + 1)})
    ran = empty.bot("fix", "--json", "--no-repair", "--test-cmd", "pytest test_shop.py")
    assert [(task["symbol"], task["status"]) for task in ran.tasks] == [("rate", "committed")]
    assert empty.read("shop.py") == MENDED
