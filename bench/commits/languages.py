"""How a task's repository is laid out and tested in each language."""

import json
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from bench.commits.symbols import Definition, python_definitions, script_definitions

TSX_VERSION = "4.23.18"


@dataclass(frozen=True)
class Language:
    name: str
    suffix: str
    marker: str  # what opens a task comment
    definitions: Callable[[str], Mapping[str, Definition]]
    project_files: Mapping[str, str]
    ignored: str  # the text of .gitignore
    packages: tuple[str, ...]  # from npm, as name@version
    test_command: tuple[str, ...]
    test_seconds: float
    test_path: str  # a format of `module`
    test_header: str  # a format of `module`
    test_case: str  # a format of `name` and `body`
    indent: str

    def as_tests(self, bodies: Mapping[str, str]) -> str:
        """A test for each name and body."""
        return "".join(
            self.test_case.format(name=name, body=textwrap.indent(body, self.indent)) for name, body in bodies.items()
        )


def _node(suffix: str, module_type: Literal["module", "commonjs"], test_script: str, **packages: str) -> Language:
    manifest = {"private": True, "type": module_type, "scripts": {"test": test_script}, "devDependencies": packages}
    imports = {
        "module": 'import assert from "node:assert/strict";\nimport test from "node:test";\n\n',
        "commonjs": 'const assert = require("node:assert/strict");\nconst test = require("node:test");\n\n',
    }
    return Language(
        name="typescript" if suffix == ".ts" else "javascript",
        suffix=suffix,
        marker="// TODO(bot): ",
        definitions=script_definitions,
        project_files={"package.json": json.dumps(manifest, indent=2) + "\n"},
        ignored="node_modules/\n",
        packages=tuple(f"{name}@{version}" for name, version in packages.items()),
        test_command=("npm", "test", "--no-update-notifier"),
        test_seconds=30,
        test_path="test/{module}.test" + suffix,
        test_header=imports[module_type],
        test_case='\ntest("{name}", async () => {{\n{body}\n}});\n',
        indent="  ",
    )


PYTHON = Language(
    name="python",
    suffix=".py",
    marker="# TODO(bot): ",
    definitions=python_definitions,
    project_files={"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\ntestpaths = ["tests"]\n'},
    ignored="__pycache__/\n.pytest_cache/\n.aider*\n",
    packages=(),
    test_command=("python", "-m", "pytest", "-q", "-x", "--tb=short"),
    test_seconds=10,
    test_path="tests/test_{module}.py",
    test_header="import pytest\n\nfrom {module} import *\n\n\n",
    test_case="\n\ndef test_{name}():\n{body}\n",
    indent="    ",
)

LANGUAGES = {
    "python": PYTHON,
    "javascript": _node(".js", "module", "node --test"),
    "commonjs": _node(".js", "commonjs", "node --test"),
    # Node 20 finds no .ts tests unless they are named, and then passes.
    "typescript": _node(".ts", "module", "tsx --test test/*.test.ts", tsx=TSX_VERSION),
}
