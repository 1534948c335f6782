"""Names that exist nowhere. The obvious missing imports are added; the rest is refused."""

import ast
import re
import sys
from functools import lru_cache

from pyflakes import checker, messages

from bot.edit.imports import import_splice
from bot.syntax.check import python_tree
from bot.syntax.languages import PYTHON
from bot.syntax.source import Source
from bot.text import spliced, words


@lru_cache(maxsize=8)
def _undefined(text: str) -> frozenset[str] | None:
    tree = python_tree(text)
    if tree is None:
        return None
    found = checker.Checker(tree, withDoctest=False).messages
    return frozenset(str(m.message_args[0]) for m in found if isinstance(m, messages.UndefinedName))


def undefined_names(old: Source, new: Source) -> list[str]:
    """The names that `new` uses without defining, and `old` did not."""
    if new.language is not PYTHON:
        return _undeclared_calls(old, new)
    found = _undefined(new.text)
    if not found:
        return []
    before = _undefined(old.text)
    return sorted(found - (words(old.text) if before is None else before))


def _undeclared_calls(old: Source, new: Source) -> list[str]:
    """Called names that stand nowhere else in the file. Compiled languages leave this to their compiler."""
    calls = new.nodes("call")
    fresh = set(map(new.text_of, calls)) - words(old.text) - words(new.language.builtins if new.language else "")
    called = {node.id for node in calls}
    return sorted(fresh and fresh - {new.text_of(node) for _, node in new.leaves() if node.id not in called})


def invented_attributes(old: Source, new: Source) -> list[str]:
    """Calls on `self` that nothing can answer, in a class without bases."""
    invented: list[str] = []
    if new.language is not PYTHON:
        return invented
    for name in set(re.findall(r"\bself\.(\w+)\(", new.text)) - words(old.text):
        holder = new.holder(new.text.count("\n", 0, new.text.index(f"self.{name}(")))
        owner = new.symbols.get(holder.parent or "") if holder else None
        defined = re.search(rf"\bdef {name}\b|\b{name}\s*[:=]|__getattr__", new.text)
        if owner and owner.kind == "class" and "(" not in new.header(owner) and not defined:
            invented.append(f"self.{name}")
    return sorted(invented)


def with_obvious_imports(old: Source, new: Source) -> str:
    if not new.language:
        return new.text
    forms = {name: form for form, names in new.language.obvious_imports for name in names.split()}
    if new.language is PYTHON:
        lacking = undefined_names(old, new)
        forms |= {name: "import {}" for name in lacking if name in sys.stdlib_module_names}
    else:
        imported = "".join(map(new.text_of, new.nodes("import")))
        fresh = new.names() - old.names() - words(imported) - {symbol.name for symbol in new.symbols.values()}
        lacking = [name for name in sorted(fresh & set(forms)) if forms[name].format("*") not in imported]
    statements = [
        forms[name].format(name) + "\n"
        for name in lacking
        if name in forms and (not forms[name].startswith(("import {", 'import "')) or _is_used_as_module(name, new))
    ]
    statements.sort(key=lambda statement: statement.startswith("from"))
    return spliced(new.lines, [import_splice(new, statements)]) if statements else new.text


def _is_used_as_module(name: str, source: Source) -> bool:
    return bool(re.search(rf"(?<![\w.]){name}\.\w", source.text)) and f"{name} :=" not in source.text


def new_imports(old: Source, new: Source) -> list[str]:
    """Dotted names that only `new` imports, or reads from a module of the standard library."""
    return sorted(_imported(new.text) - _imported(old.text))


@lru_cache(maxsize=8)
def _imported(text: str) -> frozenset[str]:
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
