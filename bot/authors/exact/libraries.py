"""Notices a method that a library may call, because its class derives from one of the library's."""

import os
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from bot.authors.exact.imports import imported
from bot.authors.rename.resolver import text
from bot.core.errors import Impossible
from bot.index.definitions import Definition, Index

_CALL_NOTHING = {"object", "ABC", "Generic", "Protocol", "Exception", "Error", "NamedTuple", "TypedDict"}


def refuse_override(index: Index, member: Definition) -> None:
    """The library's source is searched for the name, and for its prefix, as `visit_` is looked up by `ast`."""
    prefix = re.match(r"[a-z]+_", member.name)
    pattern = re.compile((rf"\b{member.name}\b" + (rf"|['\"]{prefix[0]}['\"%{{]" if prefix else "")).encode())
    owners = [d for d in index.in_file(member.path) if d.qualified == member.owner and d.kind == "class"]
    for owner, base in _foreign_bases(index, owners):
        files = list(_library_files(index, owner, base.partition(".")[0]))
        if not files or any(pattern.search(file.read_bytes()) for file in files):
            raise Impossible(f"{member.label} may override a method of `{base}`, whose library calls it by that name")


def _foreign_bases(index: Index, classes: list[Definition]) -> Iterator[tuple[Definition, str]]:
    for owner in classes:  # the list grows by the project's own bases
        listed = re.search(r"class [\w$]+(?:\[.*?\]|<.*?>)?(?:\((.*)\)| extends ([\w$.]+))", owner.signature)
        written = re.sub(r"\[.*\]|\w+=[\w.]+", "", listed[1] or listed[2] or "") if listed else ""
        for base in re.findall(r"[\w$.]+", written) if not owner.path.endswith(".java") else ():
            own = [d for d in index.named(base) if d.kind == "class" and d != owner]
            classes += [definition for definition in own if definition not in classes]
            if not own and base.rpartition(".")[2] not in _CALL_NOTHING and not base.endswith("Error"):
                yield owner, base


def _library_files(index: Index, owner: Definition, name: str) -> Iterator[Path]:
    item = next((item for item in imported(index.source(owner.path)) if item.name == name), None)
    if not item or not (package := re.match(r"['\"]?((?:@[\w-]+/)?\w[\w-]*)", text(item.module) or item.original)):
        return
    root, active = index.repo.root, Path(os.environ.get("VIRTUAL_ENV", os.devnull))
    folders = [Path(sysconfig.get_path("stdlib")), *root.glob("*/lib/python*/site-packages")]
    folders += active.glob("lib/python*/site-packages")
    is_python = owner.path.endswith(".py")
    for folder in folders if is_python else [root / "node_modules"]:
        yield from folder.glob(f"{package[1]}.py")
        yield from filter(Path.is_file, (folder / package[1]).rglob("*.py" if is_python else "*.*[jt]s"))
