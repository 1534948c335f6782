"""Names in Python that exist nowhere. The obvious missing imports are added; the rest is refused."""

import ast
import re
import sys
from functools import lru_cache

from pyflakes import checker, messages

from bot.edit.imports import import_splice
from bot.syntax.check import python_tree
from bot.syntax.source import Source
from bot.text import spliced, words

_WELL_KNOWN = {
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "dataclasses": "dataclass",
    "datetime": "timedelta",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "functools": "lru_cache reduce",
    "itertools": "accumulate combinations groupby permutations zip_longest",
    "math": "ceil factorial floor gcd sqrt",
    "pathlib": "Path",
    "typing": "Any Callable Dict Iterable Iterator List Optional Sequence Set Tuple Union",
}
_HOME_MODULE = {name: module for module, names in _WELL_KNOWN.items() for name in names.split()}


@lru_cache(maxsize=8)
def _undefined(text: str) -> frozenset[str] | None:
    tree = python_tree(text)
    if tree is None:
        return None
    found = checker.Checker(tree, withDoctest=False).messages
    return frozenset(str(m.message_args[0]) for m in found if isinstance(m, messages.UndefinedName))


def undefined_names(old: Source, new: Source) -> list[str]:
    """The names that `new` uses without defining, and `old` did not."""
    found = _undefined(new.text)
    if not found:
        return []
    before = _undefined(old.text)
    return sorted(found - (words(old.text) if before is None else before))


def invented_attributes(old: Source, new: Source) -> list[str]:
    """Calls on `self` that nothing can answer, in a class without bases."""
    invented = []
    for name in set(re.findall(r"\bself\.(\w+)\(", new.text)) - words(old.text):
        holder = new.holder(new.text.count("\n", 0, new.text.index(f"self.{name}(")))
        owner = new.symbols.get(holder.parent or "") if holder else None
        defined = re.search(rf"\bdef {name}\b|\b{name}\s*[:=]|__getattr__", new.text)
        if owner and owner.kind == "class" and "(" not in new.header(owner) and not defined:
            invented.append(f"self.{name}")
    return sorted(invented)


def with_obvious_imports(old: Source, new: Source) -> str:
    statements = []
    for name in undefined_names(old, new):
        if name in sys.stdlib_module_names and re.search(rf"(?<![\w.]){name}\.\w", new.text):
            statements.append(f"import {name}\n")
        elif name in _HOME_MODULE:
            statements.append(f"from {_HOME_MODULE[name]} import {name}\n")
    statements.sort(key=lambda statement: statement.startswith("from"))
    return spliced(new.lines, [import_splice(new, statements)]) if statements else new.text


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
