"""JavaScript's and TypeScript's modules: which file a specifier means, and which expressions stand for a module."""

import os
import re

from tree_sitter import Node

from bot.authors.rename.resolver import above, beside, role, text
from bot.authors.rename.scopes import JAVASCRIPT
from bot.index.definitions import Index
from bot.languages.source import Source

UNKNOWN = "?"  # an alias or a computed specifier, which could be any file
FOREIGN = "!"  # an installed or built-in module
_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
_NODE = """assert buffer child_process crypto dns events fs http https module net os path process querystring readline
    stream timers tls url util vm worker_threads zlib"""


class Modules:
    def __init__(self, index: Index) -> None:
        self._index = index

    def resolve(self, importer: str, specifier: Node | None) -> str:
        if not specifier or specifier.type != "string":
            return UNKNOWN
        name = text(specifier)[1:-1]
        if not name.startswith("."):
            return FOREIGN if self._is_installed(importer, name) else UNKNOWN
        base = os.path.normpath(os.path.join(os.path.dirname(importer), name))
        stems = (base, re.sub(r"\.[cm]?jsx?$", "", base), os.path.normpath(f"{base}/index"))
        options = [base, *(stem + suffix for stem in stems for suffix in _SUFFIXES)]
        return next((path for path in options if path in self._index.blobs), UNKNOWN)

    def _is_installed(self, importer: str, name: str) -> bool:
        package = "/".join(name.split("/")[: 1 + name.startswith("@")])
        if name.startswith("node:") or package in _NODE.split():
            return True
        manifests = [path for path in self._index.blobs if os.path.basename(path) == "package.json"]
        texts = "".join(source.text for source in self._index.sources(manifests))
        is_ours = re.search(rf'"name"\s*:\s*"{re.escape(package)}"', texts)
        return not is_ours and bool(re.search(rf'"{re.escape(package)}"\s*:', texts))

    def meant_by(self, source: Source, node: Node | None) -> str | None:
        """The module that an expression stands for, if it stands for one."""
        while node and node.type in ("await_expression", "parenthesized_expression"):
            node = node.named_children[0]
        if not node:
            return None
        if text(node) in ("exports", "module.exports"):
            return source.path
        if text(node.child_by_field_name("function")) in ("require", "import"):
            return self.resolve(source.path, next(iter(node.named_children[-1].named_children), None))
        found = JAVASCRIPT.binding(source, node) if node.type == "identifier" else None
        if not found:
            return None
        if role(found[0]) == "variable_declarator.name":
            value = beside(found[0], "value")
            return self.meant_by(source, value) if value and value.end_byte <= node.start_byte else None
        statement = above(found[0], "import_statement")
        path = self.resolve(source.path, statement.child_by_field_name("source")) if statement else None
        if role(found[0]) == "namespace_import" or path in (None, FOREIGN):
            return path
        is_common_js = path and path != UNKNOWN and not is_es_module(self._index.source(path))
        return path if role(found[0]) == "import_clause" and is_common_js else None


def is_es_module(source: Source) -> bool:
    return bool(source.root and any(node.type == "export_statement" for node in source.root.children))


def is_exports_object(node: Node | None) -> bool:
    """Whether a node is the `{...}` of `module.exports = {...}`."""
    return bool(node and role(node) == "assignment_expression.right" and text(beside(node, "left")) == "module.exports")
