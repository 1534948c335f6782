"""What all languages share: finding a name's tokens, and what to conclude from a receiver that has no known type."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from bot.authors.rename.subject import Subject
from bot.core.errors import Impossible
from bot.core.text import one_line
from bot.languages.source import Source


def text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def role(node: Node) -> str:
    """`parent_type.field`, or only the parent's type where the node fills no field."""
    parent = node.parent
    if not parent:
        return ""
    field = parent.field_name_for_child(parent.children.index(node))
    return f"{parent.type}.{field}" if field else parent.type


def above(node: Node, *types: str) -> Node | None:
    """The nearest ancestor of one of some types."""
    parent = node.parent
    while parent and parent.type not in types:
        parent = parent.parent
    return parent


def beside(node: Node, field: str) -> Node | None:
    return node.parent.child_by_field_name(field) if node.parent else None


def tokens(source: Source, name: str) -> Iterator[Node]:
    """The identifiers spelled so, which leaves out strings and comments."""
    for match in re.finditer(re.escape(name.encode()), source.data):
        node = source.root and source.root.descendant_for_byte_range(*match.span())
        if node and "identifier" in node.type and node.byte_range == match.span():
            yield node


class Resolver:
    """Decides for each token whether it means the subject. One that could go either way ends the rename."""

    languages: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()  # suffixes of files that can refer to such code, and that the bot cannot parse
    is_compiled = False  # a compiler would catch a member that was renamed on the wrong type
    builtin_members: frozenset[str] = frozenset()

    def __init__(self, subject: Subject, sources: list[Source]) -> None:
        self.subject = subject
        self.sources = sources  # all that have the old name
        self.home = subject.home

    def all_replacements(self) -> dict[str, list[tuple[Node, str]]]:
        return {source.path: found for source in self.sources if (found := list(self.replacements(source)))}

    def replacements(self, source: Source) -> Iterator[tuple[Node, str]]:
        for node in tokens(source, self.subject.old):
            if self.refers(source, node):
                yield node, self.spelling(node)

    def refers(self, source: Source, node: Node) -> bool:
        raise NotImplementedError

    def spelling(self, node: Node) -> str:
        return self.subject.new

    def declares_member(self, node: Node) -> bool:
        """Whether a token declares a method or field."""
        raise NotImplementedError

    def new_path(self, path: str) -> str:
        return path

    def unsure(self, source: Source, node: Node) -> Impossible:
        row = node.start_point.row
        return Impossible(
            f"cannot tell whether `{one_line(source.lines[row], 60)}` at {source.path}:{row + 1} means "
            f"{self.home.label}, so nothing is renamed"
        )

    def is_definition(self, source: Source, node: Node) -> bool:
        """Whether a token is the name in one of the subject's definitions."""
        family = [d.qualified for d in self.subject.definitions if d.path == source.path]
        names = zip(source.nodes("name"), source.symbols.values(), strict=True) if family else ()
        return any(name == node and symbol.qualified in family for name, symbol in names)

    @cached_property
    def has_rivals(self) -> bool:
        """Whether some other member has the name too."""
        found = ((source, node) for source in self.sources for node in tokens(source, self.subject.old))
        return any(self.declares_member(node) and not self.is_definition(source, node) for source, node in found)

    def member_of(self, type_name: str | None, source: Source, node: Node, receiver: str) -> bool:
        """Whether `receiver.old` means the subject, given the receiver's type if that is known."""
        name, related_classes = self.subject.old, {owner.rpartition(".")[2] for owner in self.subject.related_classes}
        if type_name in related_classes:
            if len({d.path for d in self.subject.index.named(f"{type_name}.{name}")}) > 1:
                raise self.unsure(source, node)  # two classes of that name
            return True
        if type_name:
            return False
        is_distinctive = bool(re.search(r"_|[a-z][A-Z]", name)) and name not in self.builtin_members
        if not related_classes:  # the receiver could still be the module, handed on as a value
            if is_distinctive and not self.has_rivals:
                raise self.unsure(source, node)
            return False
        is_namesake = any(receiver.lower().replace("_", "").endswith(owner.lower()) for owner in related_classes)
        # A method that calls its own name on another object most often wraps that object.
        wraps = self.is_definition_body(source, node)
        if self.has_rivals or not (self.is_compiled or (not wraps and (is_distinctive or is_namesake))):
            raise self.unsure(source, node)
        return True

    def is_definition_body(self, source: Source, node: Node) -> bool:
        line = node.start_point.row + 1
        return any(d.path == source.path and d.line <= line <= d.last for d in self.subject.definitions)
