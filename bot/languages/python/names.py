"""Finds the names that a Python edit uses and that exist nowhere."""

import re
from functools import lru_cache

from bot.core.text import words
from bot.languages.python.syntax import python_tree
from bot.languages.source import Source


@lru_cache(maxsize=8)
def _undefined(text: str) -> frozenset[str] | None:
    from pyflakes import checker, messages  # slow to import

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
    invented: list[str] = []
    for name in set(re.findall(r"\bself\.(\w+)\(", new.text)) - words(old.text):
        holder = new.holder(new.text.count("\n", 0, new.text.index(f"self.{name}(")))
        owner = new.symbols.get(holder.parent or "") if holder else None
        defined = re.search(rf"\bdef {name}\b|\b{name}\s*[:=]|__getattr__", new.text)
        if owner and owner.kind == "class" and "(" not in new.header(owner) and not defined:
            invented.append(f"self.{name}")
    return sorted(invented)
