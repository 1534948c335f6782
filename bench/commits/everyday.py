"""Everyday changes: a green suite runs the target, but no visible test covers the change.

Each file in `changes/` is one model-written module:

- `language`: `python` (the default), `javascript` (an ES module), `commonjs` or `typescript`.
- `source`: its code; `padding`, if present, grows Python by one copy of `template` for each of `names`.
- `tests`: the visible suite, as test name = body; `fixtures` is code that tests of both sorts may use.
  Outside Python, `fixtures` also imports the module.
- `tune` or `report`: the changes, named for their half. `request` is the comment on `symbol`, `hidden` is the body
  of the judging test, and `reference` lists the (old, new) replacements in the symbol that solve it.
"""

import ast
import random
import tomllib
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from bench.commits.languages import LANGUAGES
from bench.commits.symbols import Definition, Function
from bench.commits.task import Half, Task

CHANGES = Path(__file__).with_name("changes")


def everyday_tasks(half: Half) -> list[Task]:
    tasks = []
    for path in sorted(CHANGES.glob("*.toml")):
        module = tomllib.loads(path.read_text(encoding="utf-8"))
        tasks += [
            _task(path.stem, module, change, comment_inside=bool(index % 2))
            for index, change in enumerate(module.get(half, ()))
        ]
    random.Random(0).shuffle(tasks)
    return tasks


def _task(name: str, module: Mapping[str, Any], change: Mapping[str, Any], *, comment_inside: bool) -> Task:
    symbol, request = change["symbol"], change["request"]
    source = _padded(module["source"], **module["padding"]) if "padding" in module else module["source"]
    language = LANGUAGES[module.get("language", "python")]
    definition = language.definitions(source)[symbol]
    solved = definition.text(source)
    for old, new in change["reference"]:
        solved = solved.replace(old, new)
    header = (language.test_header.format(module=name) + module.get("fixtures", "")).rstrip() + "\n"
    return Task(
        kind="everyday",
        name=f"{name}.{symbol}",
        path=name + language.suffix,
        symbol=symbol,
        request=request,
        source=_commented(source, definition, language.marker + request, inside=comment_inside),
        visible_tests=header + language.as_tests(module["tests"]),
        hidden_tests=header + language.as_tests({"change": change["hidden"]}),
        reference=definition.replaced(source, solved),
        language=language,
    )


def _padded(source: str, names: str, template: str) -> str:
    """The source, with generated functions on both sides of its own definitions."""
    blocks = [Template(template).substitute(name=name).strip() for name in names.split()]
    first = next(node for node in ast.parse(source).body if isinstance(node, Function | ast.ClassDef))
    lines = source.splitlines()
    start = [*first.decorator_list, first][0].lineno - 1
    imports, definitions = "\n".join(lines[:start]), "\n".join(lines[start:])
    middle = len(blocks) // 2
    return "\n\n\n".join([imports.rstrip(), *blocks[:middle], definitions, *blocks[middle:]]) + "\n"


def _commented(source: str, definition: Definition, comment: str, *, inside: bool) -> str:
    """The source with the task comment above the function, or above its first statement if it has one."""
    row, column = definition.first_statement if inside and definition.first_statement else definition.top
    lines = source.splitlines(keepends=True)
    lines.insert(row, f"{' ' * column}{comment}\n")
    return "".join(lines)
