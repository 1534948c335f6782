"""Python's imports: which an edit needs, and which files they lead to."""

import ast
import os
import re
import sys
from collections.abc import Collection
from functools import lru_cache
from pathlib import PurePosixPath

from bot.core.text import words
from bot.languages.base import Codebase, import_statements
from bot.languages.python.interpreter import absent_imports
from bot.languages.python.syntax import python_tree
from bot.languages.source import Source


def import_root(path: str, files: Collection[str]) -> PurePosixPath:
    """The folder from which a Python file is imported."""
    parents = PurePosixPath(path).parents
    return next((folder for folder in parents if str(folder / "__init__.py") not in files), parents[-1])


def import_of(name: str, home: Source, user: Source, files: Collection[str]) -> str:
    file = PurePosixPath(home.path)
    if file.parent == PurePosixPath(user.path).parent and re.search(r"(?m)^from \.", user.text):
        return f"from .{file.stem.removesuffix('__init__')} import {name}\n"
    parts = file.relative_to(import_root(home.path, files)).with_suffix("").parts
    return f"from {'.'.join(parts).removesuffix('.__init__')} import {name}\n"


def absolute_module(importer: str, relative: str, files: Collection[str]) -> str:
    package = PurePosixPath(importer).relative_to(import_root(importer, files)).parent.parts
    name = relative.lstrip(".")
    return ".".join(filter(None, [*package[: len(package) + 1 - (len(relative) - len(name))], name]))


def needed_imports(snippet: Source, used: set[str], home: Source) -> list[str]:
    wanted = used - {name for text in import_statements(home) for name in _bound(text)} - set(home.symbols)
    kept = []
    for node in (node for text in dict.fromkeys(import_statements(snippet)) for node in _statements(text)):
        node.names = [alias for alias in node.names if _binding(alias) in wanted]
        if node.names:
            kept.append(ast.unparse(node) + "\n")
    return kept


def _statements(text: str) -> list[ast.Import | ast.ImportFrom]:
    tree = python_tree(text)
    return [node for node in (tree.body if tree else []) if isinstance(node, ast.Import | ast.ImportFrom)]


def _binding(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _bound(text: str) -> set[str]:
    return {_binding(alias) for node in _statements(text) for alias in node.names}


def module_file(importer: str, dotted: str, files: Collection[str]) -> str | None:
    """The repository's file for a module, as one file would import it."""
    name = dotted.lstrip(".")
    stem = name.replace(".", "/")
    if level := len(dotted) - len(name):
        base = PurePosixPath(importer, *[".."] * level)
        options = [os.path.normpath(base / f"{stem}.py"), os.path.normpath(base / stem / "__init__.py")]
        return next((path for path in options if path in files), None)
    endings = (f"/{stem}.py", f"/{stem}/__init__.py")
    return min((path for path in files if f"/{path}".endswith(endings)), key=len, default=None)


def unresolved_imports(old: Source, new: Source, codebase: Codebase) -> list[str]:
    missing: list[str] = []
    foreign: list[str] = []
    for dotted in sorted(_imported(new.text) - _imported(old.text)):
        if module_file(new.path, dotted, codebase.files):
            continue
        if home := module_file(new.path, re.sub(r"(?<=\w)\.\w+$|(?<=\.)\w+$", "", dotted), codebase.files):
            text = codebase.read(home).text
            if dotted.rpartition(".")[2] not in words(text) and not re.search(r"import \*|__getattr__", text):
                missing.append(dotted)
        else:
            (missing if dotted.startswith(".") else foreign).append(dotted)
    if foreign and (interpreter := codebase.interpreter()):
        missing += absent_imports(interpreter, foreign, codebase.env)
    return missing


@lru_cache(maxsize=8)
def _imported(text: str) -> frozenset[str]:
    """The dotted names that a file imports, or reads from a module of the standard library."""
    tree = python_tree(text)
    found: set[str] = set()
    modules: set[str] = set()
    attributes: set[tuple[str, str]] = set()
    rebound: set[str] = set()
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
            modules.update(alias.name for alias in node.names if not alias.asname)
        elif isinstance(node, ast.ImportFrom):
            package = "." * node.level + (f"{node.module}." if node.module else "")
            found.update((package + alias.name).removesuffix(".*") for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            attributes.add((node.value.id, node.attr))
        elif isinstance(node, ast.arg):
            rebound.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            rebound.add(node.id)
    standard = (modules - rebound) & sys.stdlib_module_names
    return frozenset(found | {f"{module}.{name}" for module, name in attributes if module in standard})
