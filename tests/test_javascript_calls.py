"""What JavaScript and TypeScript functions do is observed as Python's is."""

import os
import subprocess

import pytest

from tests.scripted import fenced

OUTSIDE = dict(os.environ)  # npm needs its own settings
IMPORTS = 'import test from "node:test";\nimport assert from "node:assert";\nimport * as m from "./m.mjs";\n'
TOTAL = "export function total(xs) {\n  // bot: WORDS\n  let s = 0;\n  for (const x of xs) s += x;\n  return s;\n}\n"


@pytest.fixture
def attempt(empty, server):
    def run(source, check, *replies, flags=()):
        empty.commit({"m.mjs": source, "m.test.mjs": f'{IMPORTS}test("runs", async () => {{ {check}; }});\n'})
        server.say(*(fenced(f"{reply}\n", "js") for reply in replies))
        return empty.apply("--attempts", "2", *flags).task

    return run


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("return xs.reduce((s, x) => s + x, 0);", "committed"),
        ("return xs.reduce((s, x) => s + x);", "failed"),
        ("return xs.splice(0).reduce((s, x) => s + x, 0);", "failed"),
        ("while (!xs.length);\nreturn xs.reduce((s, x) => s + x);", "failed"),
    ],
    ids=["the same", "an edge", "its argument", "a hang"],
)
def test_a_refactoring_keeps_what_calls_do(attempt, body, status):
    task = attempt(TOTAL.replace("WORDS", "simplify this"), "assert.equal(m.total([1, 2]), 3)", body)
    assert task["status"] == status and (status == "committed" or "changes behaviour: total(" in task["reason"])


def test_samples_agree_by_behaviour_on_the_values_that_the_task_names(attempt):
    source = "// bot: cap it at 120\nexport const speed = v => v;\n"
    replies = ("const speed = v => Math.min(v, 120);", "const speed = (v) => (v > 120 ? 120 : v);")
    task = attempt(source, "assert.equal(m.speed(5), 5)", *replies)
    assert (task["status"], task["calls"][0]) == ("committed", "speed(121): returned 121, now returns 120")


def test_an_asynchronous_method_is_seen_to_change_its_object(attempt):
    source = "export class Till {\n  sales = 0;\n  async sell(n) {\n    // bot: count it\n    return n;\n  }\n}\n"
    task = attempt(
        source, "await new m.Till().sell(2)", "async sell(n) {\n  await null;\n  this.sales++;\n  return n;\n}"
    )
    assert (task["status"], task["calls"][0]) == (
        "committed",
        "sell(2): returned 2, now returns 2 and leaves this.sales=1",
    )


def test_a_callback_is_made_to_fail_with_the_code_that_the_task_names(attempt):
    source = "// bot: return 0 on ENOENT\nexport function load(read) {\n  return read();\n}\n"
    reply = 'try {\n  return read();\n} catch (e) {\n  if (e.code === "ENOENT") return 0;\n  throw e;\n}'
    task = attempt(source, "m.load(() => 1)", reply)
    assert task["status"] == "committed"
    assert task["calls"] == ["load([function that throws ENOENT]): raised Error, now returns 0"]


def test_a_collection_is_made_to_hold_the_argument(attempt):
    source = "export class Door {\n  open = new Set();\n  shut(n) {\n    // bot: forget it\n    return n;\n  }\n}\n"
    task = attempt(source, "new m.Door().shut(2)", "shut(n) {\n  this.open.delete(n);\n  return n;\n}")
    assert task["status"] == "committed" and "shut(2) with this.open=Set([2])" in task["calls"][0]


def test_a_new_option_is_tried(attempt):
    source = "// bot: add a `scale` option\nexport function size(n) {\n  return n;\n}\n"
    task = attempt(source, "m.size(3)", "function size(n, { scale = 1 } = {}) {\n  return n * scale;\n}")
    assert task["status"] == "committed" and "size(3, {scale: 2}): returned 3, now returns 6" in task["calls"]


def test_without_a_sandbox_made_up_arguments_can_touch_no_file(attempt, tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("kept")
    source = 'import { rmSync } from "node:fs";\n' + TOTAL.replace("WORDS", "handle an empty list")
    reply = f"if (!xs.length) rmSync({str(precious)!r});\nreturn xs.reduce((s, x) => s + x, 0);"
    assert attempt(source, "m.total([1])", reply, flags=("--sandbox", "off"))["status"] == "held"
    assert precious.read_text() == "kept"


@pytest.mark.parametrize(("name", "status"), [("xs", "committed"), ("numbers", "failed")])
def test_a_doc_comment_goes_above_its_function(attempt, empty, name, status):
    comment = f"/**\n * Adds up.\n * @param {{number[]}} {name} - what to add\n */\n"
    task = attempt(
        TOTAL.replace("WORDS", "add JSDoc"), "m.total([1])", f"{comment}function total(xs) {{\n  return 0;\n}}"
    )
    assert task["status"] == status
    assert status == "failed" or empty.read("m.mjs") == comment + TOTAL.replace("  // bot: WORDS\n", "")


@pytest.mark.long
@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_typescript_under_vitest_and_jest(empty, server, runner):
    packages = ["vitest@3"] if runner == "vitest" else ["jest@29", "ts-jest@29", "@jest/globals@29"]
    manifest = f'{{"scripts": {{"test": "{runner}"}}, "jest": {{"preset": "ts-jest"}}}}'
    source = """export class Cart<T> {
  private items: T[] = [];
  // bot: skip an item that is there already
  add = (item: T): number => this.items.push(item);
}
// bot: add type annotations
export function twice(n) {
  return n * 2;
}
"""
    tests = f'import {{ test }} from "{packages[-1].rpartition("@")[0]}";\nimport {{ Cart, twice }} from "./m";\n'
    tests += 'test("adds", () => { new Cart<number>().add(twice(1)); });\n'
    config = '{"compilerOptions": {"target": "es2020", "module": "commonjs", "skipLibCheck": true}, "files": ["m.ts"]}'
    empty.write({"package.json": manifest, "tsconfig.json": config, ".gitignore": "node_modules\n"})
    subprocess.run(["npm", "install", "-D", "typescript@5", *packages], cwd=empty.root, env=OUTSIDE, check=True)
    empty.commit({"m.ts": source, "m.test.ts": tests})
    add = "add = (item: T): number => (this.items.includes(item) ? this.items.length : this.items.push(item));\n"
    hints = iter(f"function twice(n: number): {kind} {{\n  return n * 2;\n}}\n" for kind in ("string", "number"))
    server.say(lambda body: fenced(next(hints) if "twice" in body["messages"][0]["content"] else add, "ts"))
    ran = empty.apply()
    assert [(task["status"], task["attempts"]) for task in ran.tasks] == [("committed", 2)] * 2, ran.err
