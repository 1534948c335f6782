"""Prints which of the dotted names in its arguments do not exist. It imports only the standard library."""

from __future__ import annotations

import importlib.util
import sys
from typing import Any

_ACT_ON_IMPORT = {"antigravity", "this", "idlelib", "turtledemo", "test", "__main__"}


def _exists(dotted: str) -> bool:
    first, *rest = parts = dotted.split(".")
    if first not in sys.modules and importlib.util.find_spec(first) is None:
        return False
    if first not in getattr(sys, "stdlib_module_names", ()) or _ACT_ON_IMPORT & set(parts):
        return True
    try:
        found: Any = importlib.import_module(first)
        for part in rest:
            found = (
                getattr(found, part) if hasattr(found, part) else importlib.import_module(f"{found.__name__}.{part}")
            )
    except (ImportError, AttributeError):
        return False
    return True


if __name__ == "__main__":
    print("\n".join(name for name in sys.argv[1:] if not _exists(name)))
