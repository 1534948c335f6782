"""Plants faults in a function, to see which tests notice."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from bot.languages.source import Source, Symbol

MOST_FAULTS = 10
_OPPOSITES = "==,!= ===,!== <,<= >,>= +,- *,/ //,* %,* +=,-= and,or &&,|| True,False true,false min,max any,all"
_OTHER = {one: other for pair in _OPPOSITES.split() for one, other in (pair.split(","), pair.split(",")[::-1])}
_INERT = ("comment", "type", "type_annotation", "raise_statement", "throw_statement", "decorator")


@dataclass(frozen=True)
class Fault:
    text: str  # of the whole file
    description: str


def faults_in(source: Source, symbol: Symbol) -> list[Fault]:
    """Slips that people make, spread over the function. None is a crash, which any call would notice."""
    found = []
    stack = [symbol.body] if symbol.body else []
    while stack:
        node = stack.pop()
        if node.type not in _INERT and node != source.docstring(symbol):
            for other in _others(source, node):
                text, old = source.replaced(node.start_byte, node.end_byte, other), source.text_of(node)
                if not source.with_text(text).syntax_error(source):
                    found.append(Fault(text, f"`{other[:40]}` for `{old[:40]}` on line {node.start_point.row + 1}"))
            stack += reversed(node.children)
    return found[:: -(-len(found) // MOST_FAULTS) or 1]


def _others(source: Source, node: Node) -> Iterator[str]:
    assert source.language
    text, parent, negation = source.text_of(node), node.parent, "!" if source.language.braces else "not "
    if not node.child_count and text in _OTHER:
        yield _OTHER[text]
    elif node.type in ("integer", "number") and text.isdecimal():
        yield str(int(text) + 1)
    elif node.type in ("string_content", "string_fragment"):
        yield f"{text}X"
    if parent and parent.child_by_field_name("condition") == node:
        yield f"({negation}({text}))"
    elif parent and parent.type == "return_statement" and node.is_named and node.type not in ("none", "null"):
        yield "null" if source.language.braces else "None"
