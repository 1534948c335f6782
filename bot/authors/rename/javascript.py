"""JavaScript's and TypeScript's references: by scope within a file, and by imports and exports between files."""

import re

from tree_sitter import Node

from bot.authors.rename.modules import FOREIGN, UNKNOWN, Modules, is_es_module, is_exports_object
from bot.authors.rename.resolver import Resolver, above, beside, role, text, tokens
from bot.authors.rename.scopes import JAVASCRIPT
from bot.authors.rename.subject import Subject
from bot.languages.source import Source

_MEMBERS = """method_definition.name field_definition.property public_field_definition.name method_signature.name
    abstract_method_signature.name property_signature.name pair.key"""
_SHORTHAND = "shorthand_property_identifier"
_UNPACKED = "shorthand_property_identifier_pattern"


class JavaScript(Resolver):
    languages = ("javascript", "typescript")
    unread = (".vue", ".svelte", ".astro", ".coffee")
    builtin_members = frozenset(
        [
            "addEventListener",
            "appendChild",
            "charAt",
            "endsWith",
            "findIndex",
            "findLast",
            "flatMap",
            "forEach",
            "getAttribute",
            "getDate",
            "getItem",
            "getTime",
            "hasOwnProperty",
            "indexOf",
            "isArray",
            "isDirectory",
            "isFile",
            "lastIndexOf",
            "localeCompare",
            "matchAll",
            "padEnd",
            "padStart",
            "querySelector",
            "readFile",
            "removeEventListener",
            "removeItem",
            "removeListener",
            "replaceAll",
            "setAttribute",
            "setHeader",
            "setItem",
            "setTimeout",
            "startsWith",
            "toFixed",
            "toJSON",
            "toLowerCase",
            "toString",
            "toUpperCase",
            "trimEnd",
            "trimStart",
            "valueOf",
            "writeFile",
        ]
    )

    def __init__(self, subject: Subject, sources: list[Source]) -> None:
        super().__init__(subject, sources)
        self._modules = Modules(subject.index)
        self._exporting: dict[str, bool] = {FOREIGN: False}

    def declares_member(self, node: Node) -> bool:
        is_assigned = (
            role(node) == "member_expression.property" and node.parent and role(node.parent).endswith("n.left")
        )
        if is_exports_object(node.parent) or (is_assigned and text(beside(node, "object")).endswith("exports")):
            return False
        return role(node) in _MEMBERS.split() or node.type == _SHORTHAND or bool(is_assigned)

    def spelling(self, node: Node) -> str:
        """The text that replaces a token. A shorthand property is expanded, since only its key or its value changes."""
        old, new = self.subject.old, self.subject.new
        if node.type == _SHORTHAND and not is_exports_object(node.parent):
            return f"{old}: {new}"
        return f"{new}: {old}" if node.type == _UNPACKED and self.subject.related_classes else new

    def refers(self, source: Source, node: Node) -> bool:
        place = role(node)
        if place == "member_expression.property" or place == "nested_type_identifier.name":
            return self._property(source, node, beside(node, "object") or beside(node, "module"))
        if node.type == _UNPACKED or place == "pair_pattern.key":
            pattern = above(node, "object_pattern")
            value = pattern and role(pattern) == "variable_declarator.name" and beside(pattern, "value")
            if self.subject.related_classes or (value and self._modules.meant_by(source, value)):
                return self._property(source, node, value or None)
            return False
        if place in _MEMBERS.split():
            return self._member(source, node)
        if self.subject.related_classes or (node.type.endswith("property_identifier") and node.type != _SHORTHAND):
            return False
        statement = above(node, "import_statement", "export_statement")
        if place.endswith("_specifier.name") and statement and (origin := statement.child_by_field_name("source")):
            return self._exported_by(self._modules.resolve(source.path, origin), source, node)
        return place != "export_specifier.alias" and self._variable(source, node)

    def _member(self, source: Source, node: Node) -> bool:
        assert node.parent
        if self.is_definition(source, node) and (self.subject.related_classes or is_exports_object(node.parent.parent)):
            return True
        if (
            "signature" in role(node) and self.subject.related_classes
        ):  # types match by shape, so this one may describe ours
            owner = above(node, "class_declaration", "abstract_class_declaration", "interface_declaration")
            if owner and text(owner.child_by_field_name("name")) in self.subject.related_classes:
                return True
            raise self.unsure(source, node)
        value = beside(node, "value")
        is_same = value and text(value) == self.subject.old and is_exports_object(node.parent.parent)
        return bool(value and is_same and self.refers(source, value))

    def _variable(self, source: Source, node: Node) -> bool:
        found = JAVASCRIPT.binding(source, node)
        if not found:
            imported = (n for n in tokens(source, self.subject.old) if role(n) == "import_specifier.name")
            if specifier := next((n for n in imported if not beside(n, "alias")), None):
                return self.refers(source, specifier)
            home = self.subject.index.source(self.home.path)  # a plain script's names are global
            return not is_es_module(home) and not re.search(r"\b(?:import|require|exports)\b", home.text)
        if found[0].type == _UNPACKED:
            return self.refers(source, found[0])
        if source.path.endswith(".d.ts") and source.path != self.home.path and self._exports(self.home.path):
            raise self.unsure(source, node)
        is_ours = self.is_definition(source, found[0])
        return is_ours or (source.path == self.home.path and not self.home.owner and not found[1].parent)

    def _property(self, source: Source, node: Node, receiver: Node | None) -> bool:
        module = self._modules.meant_by(source, receiver)
        if module == FOREIGN or (module and not self.subject.related_classes):
            return self._exported_by(module, source, node)
        name = text(receiver)
        if not self.subject.related_classes and (name == "this" or not self._exports(self.home.path)):
            if name == "this" and is_exports_object(above(node, "object")) and source.path == self.home.path:
                return self._exports(source.path)
            return False
        if name in ("this", "super"):
            owner = above(node, "class_declaration", "abstract_class_declaration", "class", "object")
            known = text(owner.child_by_field_name("name")) if owner else None
        else:
            last = name.removesuffix(".prototype").rpartition(".")[2]
            known = last if re.fullmatch(r"[A-Z]\w*[a-z]\w*|JSON", last) else JAVASCRIPT.type_of(source, receiver)
        return self.member_of(known or None, source, node, name)

    def _exported_by(self, module: str, source: Source, node: Node) -> bool:
        if module == UNKNOWN and self._exports(self.home.path):
            raise self.unsure(source, node)
        return module != UNKNOWN and self._exports(module)

    def _exports(self, path: str) -> bool:
        """Whether a module offers the subject under its own name, so that its importers must follow the rename."""
        if path not in self._exporting:
            self._exporting[path] = False  # modules may import each other
            source = self.subject.index.source(path)
            own = any(self._is_export(source, node) for node in tokens(source, self.subject.old))
            self._exporting[path] = own or any(map(self._exports, self._passed_on(source)))
        return self._exporting[path]

    def _is_export(self, source: Source, node: Node) -> bool:
        assert node.parent
        if role(node) == "member_expression.property":
            value = beside(node.parent, "right") if role(node.parent) == "assignment_expression.left" else None
            if not value or self._modules.meant_by(source, beside(node, "object")) != source.path:
                return False
            return self.is_definition(source, node) or (text(value) == text(node) and self._variable(source, value))
        statement = above(node, "export_statement", "statement_block", "class_body")
        is_declared = JAVASCRIPT.declarer(node) and re.match(r"export (?!default)", text(statement))
        is_listed = role(node) == "export_specifier.name" and not beside(node, "alias")
        is_key = is_exports_object(node.parent) or (
            role(node) != "pair.value" and is_exports_object(node.parent.parent)
        )
        return bool(is_declared or is_listed or is_key) and self.refers(source, node)

    def _passed_on(self, source: Source) -> list[str]:
        """The modules whose every export this one repeats."""
        found: list[str | None] = []
        for statement in source.root.named_children if source.root else ():
            if re.match(r"export\s*\*\s*from", text(statement)):
                found.append(self._modules.resolve(source.path, statement.child_by_field_name("source")))
            elif re.match(r"module\.exports\s*=", text(statement)):
                value = statement.named_children[0].named_children[-1]
                spread = [part.named_children[0] for part in value.named_children if part.type == "spread_element"]
                found += [self._modules.meant_by(source, part) for part in (value, *spread)]
        return [path for path in found if path and path != UNKNOWN]
