"""Python's references, by jedi. It reads a copy of the tree, and imports nothing of the project."""

import io
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import jedi
from tree_sitter import Node

from bot.authors.rename.resolver import Resolver, above, beside, role, text
from bot.core.text import words
from bot.git.state import temporary_folder
from bot.languages.python.imports import import_root
from bot.languages.python.language import PYTHON
from bot.languages.python.syntax import is_newer_python, readable_text
from bot.languages.registry import language_of
from bot.languages.source import Source

_TYPES = (str, bytes, list, dict, set, int, float, Path, io.TextIOWrapper)


class Python(Resolver):
    languages = ("python",)
    unread = (".pyx", ".pxd")
    builtin_members = frozenset(name for kind in _TYPES for name in dir(kind))

    def all_replacements(self) -> dict[str, list[tuple[Node, str]]]:
        index = self.subject.index
        with temporary_folder(index.repo) as folder:
            self._root = folder.resolve() / "tree"
            self._paths = [path for path in index.code_files if language_of(path) is PYTHON]
            for source in index.sources(self._paths):
                (self._root / source.path).parent.mkdir(parents=True, exist_ok=True)
                (self._root / source.path).write_bytes(self._readable(source))
            jedi.settings.cache_directory = str(folder / "cache")
            roots = dict.fromkeys([str(import_root(self.home.path, index.blobs)), "", "src"])
            search = [*(str(self._root / root) for root in roots), sysconfig.get_path("stdlib")]
            self._project = jedi.Project(self._root, sys_path=search)
            return super().all_replacements()

    def _readable(self, source: Source) -> bytes:
        """Only files with the name are checked for newer syntax, since compiling all would take long."""
        return readable_text(source.text).encode("utf-8", "replace") if self.subject.old in source.text else source.data

    def replacements(self, source: Source) -> Iterator[tuple[Node, str]]:
        where, environment = self._root / source.path, jedi.InterpreterEnvironment()
        self._script = jedi.Script(
            readable_text(source.text), path=where, project=self._project, environment=environment
        )
        found = list(super().replacements(source))
        yield from found
        if not self.subject.related_classes and any(role(node) != "attribute.attribute" for node, _ in found):
            yield from self._quoted(source)

    def _quoted(self, source: Source) -> Iterator[tuple[Node, str]]:
        """The strings that are references: entries of `__all__`, and annotations in quotes."""
        name = re.compile(rf"(?<![\w.'\"]){re.escape(self.subject.old)}\b")
        for node in source.nodes("string"):
            statement, subscript = (
                above(node, "assignment", "augmented_assignment"),
                above(node, "generic_type", "subscript"),
            )
            is_exported = statement and text(statement.child_by_field_name("left")) == "__all__"
            is_type = above(node, "type") and not re.match(r"(?:\w+\.)?(?:Literal|Annotated)\b", text(subscript))
            for part in node.named_children if is_exported or is_type else ():
                if part.type == "string_content" and name.search(text(part)):
                    yield part, name.sub(self.subject.new, text(part))

    def declares_member(self, node: Node) -> bool:
        assert node.parent
        if role(node) == "attribute.attribute":
            return role(node.parent) == "assignment.left"
        owner = above(node.parent, "class_definition", "function_definition")
        return role(node) in ("function_definition.name", "assignment.left") and text(owner).startswith("class")

    def refers(self, source: Source, node: Node) -> bool:
        if role(node) in ("function_definition.name", "class_definition.name"):
            return self.is_definition(source, node)
        if role(node) == "keyword_argument.name":  # a dataclass's fields are also its keyword arguments
            call = above(node, "call")
            callee = text(call and call.child_by_field_name("function")).rpartition(".")[2]
            return (
                self.home.kind == "variable"
                and callee in self.subject.related_classes
                and not self._is_parameter(source, node)
            )
        verdicts = {self._is_subject(name) for name in self._goto(source, node)}
        if len(verdicts) > 1:
            raise self.unsure(source, node)
        return verdicts.pop() if verdicts else self._unresolved(source, node)

    def _goto(self, source: Source, node: Node) -> list[Any]:
        row, byte = node.start_point
        try:
            column = len(source.lines[row].encode()[:byte].decode())
            return list(self._script.goto(row + 1, column, follow_imports=True))
        except Exception as error:  # jedi fails in many ways on code that it does not understand
            raise self.unsure(source, node) from error

    def _is_parameter(self, source: Source, node: Node) -> bool:
        names = self._goto(source, node)
        return any(name.type == "param" and name.parent().type == "function" for name in names)

    def _is_subject(self, name: Any) -> bool:
        file = name.module_path
        if not file or not file.is_relative_to(self._root) or name.name != self.subject.old or name.type == "module":
            return False
        path = file.relative_to(self._root).as_posix()
        source = next(source for source in self.sources if source.path == path)
        node = source.root and source.root.descendant_for_point_range(*[self._point(source, name)] * 2)
        if not node or name.type == "param":
            return False
        if role(node) == "attribute.attribute":  # `self.name = ...`
            return self._class_around(source, node) in self.subject.related_classes
        if role(node).endswith("_definition.name"):
            return self.is_definition(source, node)
        scope = above(node, "function_definition", "lambda", "for_in_clause", "class_definition")
        if scope and re.search(rf"(?m)^\s*global\b.*\b{self.subject.old}\b", text(scope)):
            scope = None
        if self.subject.related_classes:
            return bool(scope and scope.type == "class_definition" and self.is_definition(source, node))
        return not scope and not self.home.owner and path == self.home.path

    @staticmethod
    def _point(source: Source, name: Any) -> tuple[int, int]:
        return name.line - 1, len(source.lines[name.line - 1][: name.column].encode())

    @staticmethod
    def _class_around(source: Source, node: Node) -> str:
        owner = above(node, "class_definition")
        holder = source.holder(owner.start_point.row) if owner else None
        return holder.qualified if holder else ""

    def _unresolved(self, source: Source, node: Node) -> bool:
        """Decides about a name that jedi could not follow, such as a member of a value of unknown type."""
        if statement := above(node, "import_from_statement"):
            module = text(statement.child_by_field_name("module_name"))
            if module.rpartition(".")[2] == PurePosixPath(self.home.path).stem and not self.subject.related_classes:
                raise self.unsure(source, node)
        if role(node) != "attribute.attribute":
            if is_newer_python(source):  # jedi may have misread the code around it
                raise self.unsure(source, node)
            return False
        receiver = text(beside(node, "object"))
        if receiver in ("self", "cls"):
            return self._class_around(source, node) in self.subject.related_classes
        imported = words(" ".join(map(text, source.nodes("import"))))
        ours = {part for path in self._paths for part in PurePosixPath(path).with_suffix("").parts}
        if receiver in imported and receiver not in ours and not self.subject.index.named(receiver):
            return False
        return self.member_of(None, source, node, receiver)
