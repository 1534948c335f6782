"""Imports that a step will need. A model that is asked for one function cannot write them."""

import os
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from bot.syntax.languages import PYTHON
from bot.syntax.source import Source


def import_root(path: str, files: Collection[str]) -> PurePosixPath:
    """The folder from which a Python file is imported."""
    parents = PurePosixPath(path).parents
    return next((folder for folder in parents if str(folder / "__init__.py") not in files), parents[-1])


def import_of(name: str, home: Source, user: Source, files: Collection[str]) -> str | None:
    """The statement by which `user` gets a name from `home`, in Python and in ES modules."""
    file = PurePosixPath(home.path)
    if home.language is PYTHON and user.language is PYTHON:
        if file.parent == PurePosixPath(user.path).parent and re.search(r"(?m)^from \.", user.text):
            return f"from .{file.stem.removesuffix('__init__')} import {name}\n"
        parts = file.relative_to(import_root(home.path, files)).with_suffix("").parts
        return f"from {'.'.join(parts).removesuffix('.__init__')} import {name}\n"
    is_exported = re.match(r"export (?!default)", home.lines[home.symbols[name].line])
    if (
        not is_exported
        or not re.search(r"(?m)^(?:import|export) ", user.text)
        or not user.path.endswith(("js", "ts", "sx"))
    ):
        return None
    relative = os.path.relpath(home.path, os.path.dirname(user.path) or ".")
    relative = re.sub(r"\.tsx?$", ".js" if re.search(r"\.js['\"]", user.text) else "", relative)
    quote = '"' if user.text.count('"') > user.text.count("'") else "'"
    return f"import {{ {name} }} from {quote}{'' if relative.startswith('../') else './'}{relative}{quote};\n"
