"""References in Go, Rust and Java. Their compilers check the result when the tests are built."""

import os
import re
from functools import cached_property
from pathlib import PurePosixPath

from tree_sitter import Node

from bot.authors.rename.resolver import Resolver, above, beside, role, text, tokens
from bot.authors.rename.scopes import GO, JAVA, RUST
from bot.languages.source import Source


def _package(source: Source) -> str:
    found = re.search(r"(?m)^\s*package\s+([\w.]+)", source.text)
    return found[1] if found else ""


class Go(Resolver):
    languages = ("go",)
    is_compiled = True

    def declares_member(self, node: Node) -> bool:
        return role(node) in ("method_declaration.name", "field_declaration.name", "method_elem.name")

    @cached_property
    def _home_package(self) -> str:
        return _package(self.subject.index.source(self.home.path))

    @cached_property
    def _import_path(self) -> str:
        index, folder = self.subject.index, PurePosixPath(self.home.path).parent
        for root in (folder, *folder.parents):
            if str(root / "go.mod") in index.blobs:
                module = re.search(r"(?m)^module\s+\"?([^\s\"]+)", index.source(str(root / "go.mod")).text)
                return os.path.normpath(f"{module[1] if module else ''}/{folder.relative_to(root)}")
        return str(folder)

    def _imported_as(self, source: Source) -> list[str]:
        specs = [n for n in source.nodes("imported") if text(n.child_by_field_name("path"))[1:-1] == self._import_path]
        return [text(spec.child_by_field_name("name")) or self._home_package for spec in specs]

    def refers(self, source: Source, node: Node) -> bool:
        assert node.parent
        if (
            role(node) == "method_elem.name" and self.subject.related_classes
        ):  # types satisfy an interface without saying so
            raise self.unsure(source, node)
        if self.declares_member(node):
            return bool(self.subject.related_classes) and self.is_definition(source, node)
        if role(node) in ("selector_expression.field", "qualified_type.name"):
            return self._selected(source, node, node.parent.named_children[0])
        is_near = (
            os.path.dirname(source.path) == os.path.dirname(self.home.path) and _package(source) == self._home_package
        )
        if (
            self.subject.related_classes
            or node.type not in ("identifier", "type_identifier")
            or GO.is_local(source, node)
        ):
            return False
        if role(node.parent) == "keyed_element.key":  # the field of a struct, or the key of a map
            literal = above(node, "composite_literal")
            if not re.match(r"map\[|\[(?:\.\.\.|\w+)\]", text(literal)):
                return False
        return is_near or "." in self._imported_as(source)

    def _selected(self, source: Source, node: Node, operand: Node) -> bool:
        is_value = operand.type != "package_identifier" and GO.binding(source, operand)
        if not self.subject.related_classes:
            return not is_value and text(operand) in self._imported_as(source)
        if not is_value and any(
            re.search(rf"\b{re.escape(text(operand))}\b", text(n)) for n in source.nodes("imported")
        ):
            return False
        known = GO.type_of(source, operand)
        if (
            known
            and known not in self.subject.related_classes
            and not self.subject.index.named(f"{known}.{text(node)}")
        ):
            known = None if self.subject.index.named(known) else known  # one of our types may embed the subject's
        return self.member_of(known, source, node, text(operand))


class Rust(Resolver):
    languages = ("rust",)
    is_compiled = True

    def declares_member(self, node: Node) -> bool:
        assert node.parent
        owner = above(node.parent, "impl_item", "trait_item", "block")
        return role(node).endswith("_item.name") and bool(owner and owner.type != "block")

    def refers(self, source: Source, node: Node) -> bool:
        if self.declares_member(node):
            owner = above(node, "impl_item", "trait_item")
            is_declared = owner and text(owner.child_by_field_name("name")) in self.subject.related_classes
            return bool(self.subject.related_classes and (self.is_definition(source, node) or is_declared))
        # Inside macros there are only tokens, so the text around a name tells what it is.
        before = source.data[max(0, node.start_byte - 200) : node.start_byte].decode(errors="ignore")
        path = self._path(node, before)
        if re.search(r"(?<!\.)\.\s*$", before):
            is_call = source.data[node.end_byte : node.end_byte + 1] in (b"(", b":")
            return bool(self.subject.related_classes) and is_call and self._called_on(source, node, before)
        if path and path[-1][0].isupper():
            known = self._own_type(node) if path[-1] == "Self" else path[-1]
            return bool(self.subject.related_classes) and self.member_of(
                known if known and known[1:] else None, source, node, ""
            )
        if (
            self.subject.related_classes
            or "field" in node.type
            or role(node) in ("enum_variant.name", "use_as_clause.alias")
        ):
            return False
        if not path and self.home.kind == "function" and RUST.is_local(source, node):
            return False
        return self._item(source, node, path)

    @staticmethod
    def _path(node: Node, before: str) -> list[str]:
        found = re.search(r"(?:\w+::)*$", before)
        parts = re.findall(r"\w+", found[0]) if found else []
        group: Node | None = node
        while group and (group := above(group, "scoped_use_list")):
            if (prefix := group.child_by_field_name("path")) and prefix.end_byte <= node.start_byte:
                parts = text(prefix).split("::") + parts
        return parts

    @staticmethod
    def _own_type(node: Node) -> str | None:
        owner = above(node, "impl_item", "trait_item")
        named = owner and (owner.child_by_field_name("type") or owner.child_by_field_name("name"))
        return text(named).partition("<")[0] or None

    def _called_on(self, source: Source, node: Node, before: str) -> bool:
        if re.search(r"(?<![\w.])self\s*\.\s*$", before):
            return self.member_of(self._own_type(node), source, node, "")
        dot = node.prev_sibling
        receiver = dot.prev_sibling if dot else None
        is_field = receiver and text(receiver.prev_sibling) == "."
        return self.member_of(None if is_field else RUST.type_of(source, receiver), source, node, "")

    @staticmethod
    def _modules(path: str, node: Node | None) -> list[str]:
        """The modules around a node, the outermost first."""
        parts = list(PurePosixPath(path.rpartition("src/")[2]).with_suffix("").parts)
        inline: list[str] = []
        while node and (node := above(node, "mod_item")):
            inline.insert(0, text(node.child_by_field_name("name")))
        return ["crate", *(part for part in parts if part not in ("lib", "main", "mod")), *inline]

    @cached_property
    def _definers(self) -> dict[str, bool]:
        """The modules that define the name, and whether theirs is the subject."""
        found: dict[str, bool] = {}
        for source in self.sources:
            for node in tokens(source, self.subject.old):
                if re.search(r"(?:_item|macro_definition)\.name", role(node)) and not self.declares_member(node):
                    module, is_ours = self._modules(source.path, node.parent)[-1], self.is_definition(source, node)
                    if found.setdefault(module, is_ours) != is_ours:
                        raise self.unsure(source, node)
        return found

    def _item(self, source: Source, node: Node, path: list[str]) -> bool:
        around = self._modules(source.path, node.parent)
        if not path and around[-1] not in self._definers:
            uses = [n for n in tokens(source, self.subject.old) if above(n, "use_declaration") and n != node]
            if use := next((n for n in uses if self._modules(source.path, n) == around), None):
                return self.refers(source, use)
            path = ["super"] if around[1:] and re.search(r"use super::\*", source.text) else []
        if path[:1] in (["std"], ["core"], ["alloc"]):
            return False
        for part in path:
            around = around[:-1] or around if part == "super" else around if part == "self" else [*around, part]
        if around[-1] in self._definers:
            return self._definers[around[-1]]
        if len(self._definers) > 1:
            raise self.unsure(source, node)
        return True


class Java(Resolver):
    languages = ("java",)
    unread = (".kt", ".scala", ".groovy", ".jsp")
    is_compiled = True
    _TYPES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")

    def new_path(self, path: str) -> str:
        """The file's name after the rename, since a public class must be in a file of its own name."""
        file = PurePosixPath(path)
        moves = path == self.home.path and not self.home.owner and file.stem == self.subject.old
        return str(file.with_stem(self.subject.new)) if moves else path

    def declares_member(self, node: Node) -> bool:
        if self.home.kind == "function":
            return role(node) == "method_declaration.name"
        return role(node) == "variable_declarator.name" and role(node.parent or node).startswith("field_declaration")

    def refers(self, source: Source, node: Node) -> bool:
        assert node.parent
        is_method = role(node) in ("method_declaration.name", "method_invocation.name") or (
            node.parent.type == "method_reference" and node.prev_sibling is not None
        )
        statement = above(node, "import_declaration")
        if self.home.kind == "class":
            return not is_method and self._type(source, node)
        if statement:
            return self.member_of(text(beside(node, "scope")).rpartition(".")[2], source, node, "")
        if is_method != (self.home.kind == "function") or node.type != "identifier":
            return False
        if self.declares_member(node):
            is_anonymous = role(above(node, "class_body") or node) == "object_creation_expression"
            return (not is_anonymous and self._class_around(node) in self._related_classes) or self._anonymous(
                node
            ) in self._related_classes
        receiver = node.prev_named_sibling if text(node.prev_sibling) in (".", "::") else None
        if receiver and text(receiver) not in ("this", "super"):
            name = text(receiver)
            known = JAVA.type_of(source, receiver) or (name if re.fullmatch(r"[A-Z]\w*[a-z]\w*", name) else None)
            return self.member_of(known, source, node, name)
        found = None if is_method or receiver else JAVA.binding(source, node)
        return not (found and found[1].type != "class_body") and self._unqualified(source, node)

    @cached_property
    def _related_classes(self) -> set[str]:
        return {owner.rpartition(".")[2] for owner in self.subject.related_classes}

    def _class_around(self, node: Node) -> str:
        owner = above(node, *self._TYPES)
        return text(owner and owner.child_by_field_name("name"))

    @staticmethod
    def _anonymous(node: Node) -> str:
        return text(beside(above(node, "class_body") or node, "type")).partition("<")[0]

    def _unqualified(self, source: Source, node: Node) -> bool:
        """The innermost class that has such a member wins, and after those a static import."""
        owner: Node | None = node
        while owner and (owner := above(owner, *self._TYPES)):
            name = text(owner.child_by_field_name("name"))
            if name in self._related_classes or self.subject.index.named(f"{name}.{self.subject.old}"):
                return self.member_of(name, source, node, "")
        return any(
            re.search(rf"import static [\w.]*\b{k}\.(?:\*|{self.subject.old});", source.text)
            for k in self._related_classes
        )

    def _type(self, source: Source, node: Node) -> bool:
        package = _package(self.subject.index.source(self.home.path))
        outer = ".".join(filter(None, (package, self.home.owner)))
        if text(node.prev_sibling) == ".":
            return f".{outer}".endswith(f".{text(node.prev_named_sibling)}")
        if role(node).endswith("_declaration.name") and role(node) != "constructor_declaration.name":
            return self.is_definition(source, node)
        if imported := re.search(rf"(?m)^import\s+([\w.]+)\.{self.subject.old};", source.text):
            return imported[1] == outer
        if source.path != self.home.path and any(s.name == self.subject.old for s in source.symbols.values()):
            return False
        return _package(source) == package or f"import {outer}.*;" in source.text
