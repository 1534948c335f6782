"""The small slips that programmers and models make in Python, each undone: an operator, a bound, a name."""

from collections.abc import Iterator
from itertools import pairwise

from tree_sitter import Node

from bot.languages.source import Source, Symbol

Replacement = tuple[int, int, str]  # a range of bytes, and its new text

# Families of words that are mistaken for each other.
_TWINS = (
    "==,!= <,<= >,>= <,> <=,>= <,>= >,<= +,- +=,-= /,// /=,//= and,or &,| <<,>> in,not_in is,is_not True,False "
    "break,continue"
)
_COUSINS = "<,<=,>,>=,==,!= +,-,*,//,/,% +=,-=,*=,//=,/= &,|,^"
_FUNCTIONS = (
    "min,max any,all sum,len int,float,round floor,ceil list,set,tuple,sorted lower,upper islower,isupper "
    "isalpha,isdigit,isalnum startswith,endswith strip,lstrip,rstrip find,rfind split,rsplit append,extend "
    "keys,values,items"
)
_HAS_OPERATOR = ("binary_operator", "boolean_operator", "comparison_operator", "augmented_assignment")
_BINDERS = {"assignment": "left", "for_statement": "left", "for_in_clause": "left"}
_SEQUENCES = ("argument_list", "list", "tuple", "expression_list", "pattern_list")
_VALUES = ("identifier", "call", "subscript", "attribute", "binary_operator")
_INERT = ("string", "type", "comment", "raise_statement", "assert_statement", "import_statement", "decorator")


def variants_of(source: Source, symbol: Symbol) -> Iterator[str]:
    """A function, from its `def` on, with one place changed. The likeliest come first, and none comes twice."""
    first, last = source.offset(symbol.line), source.offset(symbol.end)
    seen = {_between(source, first, last)}
    for start, end, text in mutations(source, symbol):
        if (variant := _between(source, first, start) + text + _between(source, end, last)) not in seen:
            seen.add(variant)
            yield variant


def mutations(source: Source, symbol: Symbol) -> Iterator[Replacement]:
    nodes = list(_walk(symbol.body)) if symbol.body else []
    variables = _variables(source, symbol, nodes)
    for node in nodes:
        yield from _at(node, _other_words(source, node, _TWINS))
    for rewrite in (_exchanges, _parts, _near_numbers, _other_functions, _wrappings):
        for node in reversed(nodes) if rewrite is _exchanges else nodes:
            yield from _at(node, rewrite(source, node))
    for node in nodes:
        if node.type == "identifier" and source.text_of(node) in variables and not _is_label(node):
            yield from _at(node, [name for name in variables if name != source.text_of(node)])
    for node in nodes:
        yield from _at(node, _other_words(source, node, _COUSINS))


def _walk(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack += [] if node.type in _INERT or not node.is_named else reversed(node.children)


def _at(node: Node, texts: list[str]) -> Iterator[Replacement]:
    return ((node.start_byte, node.end_byte, text) for text in texts)


def _others(word: str, families: str) -> list[str]:
    members = (family.replace("_", " ").split(",") for family in families.split())
    return [other for family in members if word in family for other in family if other != word]


def _is_field(node: Node, *fields: str) -> bool:
    return any(node.parent and node.parent.child_by_field_name(field) == node for field in fields)


def _is_label(name: Node) -> bool:
    """Whether an identifier names an attribute or a keyword rather than a variable."""
    return _is_field(name, "attribute", "name")


def _variables(source: Source, symbol: Symbol, nodes: list[Node]) -> list[str]:
    definition = symbol.body.parent if symbol.body else None
    places = [definition.child_by_field_name("parameters") if definition else None]
    places += [node.child_by_field_name(_BINDERS[node.type]) for node in nodes if node.type in _BINDERS]
    names = (node for place in places if place for node in _walk(place) if node.type == "identifier")
    return [name for name in dict.fromkeys(map(source.text_of, names)) if name not in ("self", "cls", "_")]


def _other_words(source: Source, node: Node, families: str) -> list[str]:
    is_operator = not node.is_named and node.parent and node.parent.type in _HAS_OPERATOR
    is_keyword = node.type in ("true", "false", "break_statement", "continue_statement")
    return _others(source.text_of(node), families) if is_operator or is_keyword else []


def _other_functions(source: Source, node: Node) -> list[str]:
    is_called = node.type == "identifier" and _is_field(node, "function", "attribute")
    return _others(source.text_of(node), _FUNCTIONS) if is_called else []


def _near_numbers(source: Source, node: Node) -> list[str]:
    if node.type != "integer" or not (text := source.text_of(node)).isdecimal():
        return []
    return [str(number) for number in dict.fromkeys((int(text) + 1, int(text) - 1, 0, 1)) if number != int(text)]


def _operands(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def _between(source: Source, start: int, end: int) -> str:
    return source.data[start:end].decode()


def _exchanges(source: Source, node: Node) -> list[str]:
    """Two neighbours in the wrong order."""
    if node.type not in (*_SEQUENCES, "binary_operator", "conditional_expression"):
        return []
    return [
        _between(source, node.start_byte, first.start_byte)
        + source.text_of(second)
        + _between(source, first.end_byte, second.start_byte)
        + source.text_of(first)
        + _between(source, second.end_byte, node.end_byte)
        for first, second in pairwise(_operands(node)[:: 2 if node.type == "conditional_expression" else 1])
    ]


def _parts(source: Source, node: Node) -> list[str]:
    """An expression with a step too many."""
    children = _operands(node)
    if node.type in ("binary_operator", "boolean_operator", "not_operator", "unary_operator"):
        return list(map(source.text_of, children))
    if node.type == "subscript" and children[-1].type == "slice":
        return [source.text_of(children[0])]
    if node.type == "argument_list" and children and children[-1].type == "keyword_argument":
        return [(_between(source, node.start_byte, children[-2].end_byte) if children[1:] else "(") + ")"]
    if node.type == "call" and node.parent and node.parent.type not in ("block", "expression_statement"):
        owner = children[0].child_by_field_name("object")
        arguments = _operands(children[-1]) if children[-1].type == "argument_list" else []
        return [source.text_of(part) for part in (owner, arguments[0] if len(arguments) == 1 else None) if part]
    return []


def _wrappings(source: Source, node: Node) -> list[str]:
    """An expression that lacks a step."""
    text, parent = source.text_of(node), node.parent
    if not parent or not node.is_named:
        return []
    if _is_field(node, "condition") and node.type in _VALUES:
        return [f"not {text}"]
    is_result = parent.type == "return_statement" or (parent.type == "assignment" and _is_field(node, "right"))
    is_operand = parent.type in ("argument_list", "slice", "comparison_operator") or _is_field(node, "subscript")
    forms = []
    if node.type in _VALUES and (is_result or is_operand):
        forms += ["{} + 1", "{} - 1", "abs({})"] + ["{}.lower()"] * (node.type != "binary_operator")
    if is_result and node.type in (*_VALUES, "list_comprehension"):
        forms += ["sorted({})", "list({})"]
    return [form.format(text) for form in forms]
