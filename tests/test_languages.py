"""Every row of the language table: comments, symbols, scope and the probe."""

import textwrap

import pytest

from bot.core.errors import Rejected
from bot.index.target import is_stub
from bot.languages.registry import parse
from bot.verify.probe import sabotaged
from tests.editing import edited, target_of
from tests.scripted import fenced

# path: what stands before the target, its header, its right body, what closes it, what stands after it, its key
FILES = {
    "a.js": ("function one() {\n    return 1;\n}\n\n", "export function add(a, b) {", "return a + b;", "}", "", "add"),
    "b.js": ("const one = () => 1;\n\n", "const add = (a, b) => {", "return a + b;", "};", "", "add"),
    "c.cjs": ("const o = {\n  one() { return 1; },\n", "  add(a, b) {", "return a + b;", "},", "};\n", "add"),
    "d.js": ("exports.one = () => 1;\n", "exports.add = function (a, b) {", "return a + b;", "};", "", "add"),
    "a.JSX": ("const One = () => <b>{1}</b>;\n", "function Add({a}) {", "return <i>{a}</i>;", "}", "", "Add"),
    "a.ts": ("class M {\n  one = 1;\n", "  add(a: number): number {", "return a + 2;", "}", "}\n", "M.add"),
    "a.tsx": ("type One = 1;\n", "function Add(p: {a: One}) {", "return <i>{p.a}</i>;", "}", "", "Add"),
    "a.go": ("package m\n\nconst One = 1\n\n", "func (m *M) Add(a int) int {", "return a + 2", "}", "", "M.Add"),
    "a.rs": (
        "const ONE: u8 = 1;\nimpl<T> M<T> {\n    #[inline]\n",
        "    fn add(a: u8) -> u8 {",
        "a + 2",
        "}",
        "}\n",
        "M.add",
    ),
    "A.java": ("class A {\n  int one = 1;\n  @Override\n", "  int add(int a) {", "return a + 2;", "}", "}\n", "A.add"),
    "a.c": ("int one(void) { return 1; }\n", "char *add(char *a)\n{", "return a + 2;", "}", "", "add"),
    "a.cpp": ("class M {\n  int one() { return 1; }\n", "  int add(int a) {", "return a + 2;", "}", "};\n", "M.add"),
    "a.rb": ("class M\n  ONE = 1\n", "  def add(a)", "a + 2", "end", "end\n", "M.add"),
    "A.cs": ("class A {\n  int one = 1;\n  [Pure]\n", "  int Add(int a) {", "return a + 2;", "}", "}\n", "A.Add"),
    "a.php": (
        "<?php\nclass M {\n  const ONE = 1;\n",
        "  public function add($a) {",
        "return $a + 2;",
        "}",
        "}\n",
        "M.add",
    ),
}


@pytest.mark.parametrize("path", FILES)
def test_a_language_holds_from_comment_to_probe(path):
    before, header, body, closer, after, key = FILES[path]
    outer = header[: len(header) - len(header.lstrip())]
    inner = outer + (outer or "    ")
    function = f"{header}\n{inner}{body}\n{outer}{closer}\n"
    sign = "#" if path.endswith(".rb") else "//"
    text = before + function.replace(body, f"{sign} TODO(bot): add them") + after
    target, task = target_of(text, path)
    assert (task.symbol, task.text) == (key, "add them")
    assert is_stub(target.source, target.symbol)
    right = before + function + after
    for reply in (fenced(textwrap.dedent(function)), f"Sure!\n{fenced(right)}Done.", fenced(body + "\n")):
        assert edited(text, reply, path) == right
    assert edited(text, f"\n{inner}{body}\n{outer}{closer}\n```", path, prefill=f"```\n{header}") == right
    one = next(line for line in before.splitlines() if "1" in line)
    with pytest.raises(Rejected, match="outside"):
        edited(text, f"@@\n-{one}\n+{one.replace('1', '7')}\n@@\n {header.splitlines()[-1]}\n+{inner}{body}\n", path)
    source = parse(path, right)
    assert not is_stub(source, source.symbols[key])
    probed = parse(path, sabotaged(source, [key]))
    assert probed.syntax_error(source) is None and probed.code(probed.symbols[key]) != source.code(source.symbols[key])


def test_go_gets_only_the_imports_that_it_lacks():
    text = 'package m\n\nimport "fmt"\n\nfunc F(s string) {\n\t// bot: shout\n\tfmt.Print(s)\n}\n'
    function = "func F(s string) {\n    fmt.Print(strings.ToUpper(s), filepath.Base(s))\n}\n"
    reply = fenced(f'package main\n\nimport (\n\t"fmt"\n\t"os"\n\t"path/filepath"\n)\n\n{function}')
    imports = 'import "fmt"\nimport "path/filepath"\nimport "strings"\n'
    assert edited(text, reply, "m.go") == f"package m\n\n{imports}\n" + function.replace("    ", "\t")


def test_javascript_takes_a_require_and_refuses_an_invented_function():
    text = '"use strict";\n\nfunction f(p) {\n  // bot: base name\n}\n'
    required, function = 'const path = require("path");\n', "function f(p) {\n  return path.basename(p);\n}\n"
    assert edited(text, fenced(required + function), "a.js") == f'"use strict";\n\n{required}\n{function}'
    with pytest.raises(Rejected, match="`baseNameOf`, which exists nowhere"):
        edited(text, fenced("function f(p) {\n  return String(baseNameOf(p));\n}\n"), "a.js")


def test_a_java_helper_becomes_a_member_and_the_probe_follows_super():
    text = "class A {\n  A() {\n    super();\n  }\n\n  int f() {\n    // bot: count\n  }\n}\n"
    result = edited(
        text, fenced("int f() {\n  return g(List.of());\n}\nint g(List<A> a) {\n  return 1;\n}\n"), "A.java"
    )
    source = parse("A.java", result)
    assert list(source.symbols) == ["A", "A.A", "A.f", "A.g"] and result.startswith("import java.util.List;\n")
    assert "super(); if (1 > 0) throw" in sabotaged(source, ["A.A"])


def test_any_other_file_gets_a_region():
    text = "a: 1\n\nserver:\n  # TODO(bot): use port 81\n  port: 80\n\nz: 2\n"
    assert edited(text, fenced("server:\n  port: 81\n", "yaml"), "c.yml") == "a: 1\n\nserver:\n  port: 81\n\nz: 2\n"
    with pytest.raises(Rejected, match="outside"):
        edited(text, "@@\n-z: 2\n+z: 3\n", "c.yml")


@pytest.mark.parametrize(
    ("imports", "left"),
    [
        ('import "sort"\n\n', ""),
        ('import (\n\t"sort"\n)\n\n', ""),
        ('import (\n\t_ "embed"\n\tsort "a/b"\n)\n\n', 'import (\n\t_ "embed"\n)\n\n'),
    ],
)
def test_go_loses_the_import_that_an_edit_leaves_unused(imports, left):
    text = f"package m\n\n{imports}func F(a []int) {{\n\t// bot: clear it\n\tsort.Ints(a)\n}}\n"
    function = "func F(a []int) {\n\tclear(a)\n}\n"
    assert edited(text, fenced(function), "m.go") == f"package m\n\n{left}{function}"


def test_a_reply_takes_the_width_of_the_files_indentation():
    function = "function f(p) {\n  if (p) {\n    return `\n    a`;\n  }\n}\n"
    reply = "function f(p) {\n    if (p) {\n        return `\n    a`;\n    }\n}\n"
    assert edited("function f(p) {\n  // bot: write it\n  p();\n}\n", fenced(reply), "a.js") == function


NEWER_PYTHON = """\
type Pair[T] = tuple[T, T]


def first[T](pair: Pair[T]) -> list[T]:
    return f"é{pair["a"]!r:>4}" "b"
"""


@pytest.mark.parametrize(("old", "new"), [("pair[", "pear["), ('f"é', 'pear + f"é')])
def test_undefined_names_are_found_in_a_newer_python_than_the_bots(old, new):
    before = parse("m.py", NEWER_PYTHON)
    assert before.with_text(NEWER_PYTHON.replace(old, new)).undefined_names(before) == ["pear"]
