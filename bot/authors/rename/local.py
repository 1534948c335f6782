"""Renames a local variable or a parameter."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from bot.authors.exact.texts import Texts
from bot.authors.rename import scopes
from bot.authors.rename.resolver import above, role, text, tokens
from bot.authors.rename.rewrite import replaced
from bot.core.change import FileEdit
from bot.core.errors import Impossible
from bot.core.text import words
from bot.index.definitions import Definition, Index
from bot.index.occurrences import Occurrence, cited, occurrences_in
from bot.languages.comments import comment_lines
from bot.languages.python.syntax import local_names
from bot.languages.source import Source, Symbol

_SCOPES = {"javascript": scopes.JAVASCRIPT, "typescript": scopes.JAVASCRIPT, "go": scopes.GO}
_SCOPES |= {"rust": scopes.RUST, "java": scopes.JAVA}
_NOT_VARIABLES = ("attribute.attribute", "keyword_argument.name", "field_access.field", "method_invocation.name")
_SHORTHANDS = ("shorthand_property_identifier", "shorthand_property_identifier_pattern")


def local_rename(index: Index, function: Definition, old: str, new: str) -> list[FileEdit]:
    texts = Texts(index)
    source = texts[function.path]
    symbol, language = source.symbols[function.key], source.language
    assert language
    if new in source.names(symbol.line, symbol.end):
        raise Impossible(f"the name `{new}` is in use in {function.label}")
    inside = [node for node in tokens(source, old) if symbol.line <= node.start_point.row < symbol.end]
    inside = [node for node in inside if role(node) not in _NOT_VARIABLES]
    if language.name == "python":
        nodes = _in_python(source, symbol, inside, old)
    elif rules := _SCOPES.get(language.name):
        bindings = {node: rules.binding(source, node) for node in inside if node.type in ("identifier", *_SHORTHANDS)}
        nodes = [node for node, found in bindings.items() if found and found[0] in inside]
    else:
        raise Impossible(f"variables in {language.name} cannot be told apart safely; use your editor's rename")
    if not nodes:
        raise Impossible(f"{function.label} has no variable `{old}`")
    is_short = [node.type in _SHORTHANDS or role(node) == "shorthand_field_initializer" for node in nodes]
    texts[source.path] = replaced(
        source, [(n, f"{old}: {new}" if short else new) for n, short in zip(nodes, is_short, strict=True)]
    )
    texts.replace(_documented(texts[source.path], function, old), new)
    if language.name == "python" and old in words(source.header(symbol)):
        _rename_keywords(texts, function, old, new)
    return texts.edits


def _in_python(source: Source, symbol: Symbol, nodes: list[Node], name: str) -> list[Node]:
    """An inner scope's variable of the same name is renamed too, which changes nothing about what the code does."""
    code, body = source.code(symbol), symbol.body
    if not body or name not in local_names(source.span(symbol.line, symbol.end)):
        return []
    inner = [
        n
        for n in nodes
        if n.start_byte > body.start_byte
        and above(n, "parameters", "lambda_parameters", "import_statement", "import_from_statement")
    ]
    if inner or re.search(rf"\b(?:locals|vars|eval|exec)\(|\bclass \w|\bglobal\b|\{{{name} *=\}}", code):
        raise Impossible(f"`{symbol.qualified}` may use `{name}` by its spelling, or has another in an inner scope")
    declaring = ("parameters", "typed_parameter", "list_splat_pattern", "dictionary_splat_pattern")
    # Defaults and annotations are evaluated outside the function.
    return [
        n
        for n in nodes
        if n.start_byte >= body.start_byte or role(n) in declaring or role(n).endswith("parameter.name")
    ]


def _documented(source: Source, function: Definition, name: str) -> Iterator[Occurrence]:
    """Where a function's comments write the name as code, or as an entry in a list of parameters."""
    comments = [line for line in comment_lines(source) if function.first <= line.row + 1 <= function.last]
    for found in occurrences_in(source, name):
        is_entry = not found.before.strip() and re.match(r" ?[:(]", found.after)
        is_marked = re.search(r"(?:`|[:@](?:param|type|arg)\b(?: \{.*\})?(?: \S+)?? \[?)$", found.before)
        if (is_entry or is_marked or "_" in name) and any(c.start <= found.start < c.end for c in comments):
            yield found


def _rename_keywords(texts: Texts, function: Definition, old: str, new: str) -> None:
    """Callers that pass the parameter by name."""
    callee = function.owner.rpartition(".")[2] if function.name == "__init__" else function.name
    is_unique, sure, doubtful = len(texts.index.named(callee)) == 1, [], []
    for found in texts.occurrences(old):
        source = found.source
        byte = len(source.text[: found.start].encode("utf-8", "replace"))
        node = source.root and source.root.descendant_for_byte_range(byte, byte + 1)
        if node and role(node) == "keyword_argument.name" and (call := above(node, "call")):
            called = text(call.child_by_field_name("function")).rpartition(".")[2]
            if called == callee and is_unique:
                sure.append(found)
            elif (
                called == callee
                or _hands_on(call, callee)
                or (called in ("__init__", "cls") and callee != function.name)
            ):
                doubtful.append(found)
        elif (
            not (node and node.type == "identifier")
            and re.search(rf"\b{callee}\(", found.before)
            and found.after.startswith("=")
        ):
            sure.append(found)
        elif (
            node
            and node.type == "string_content"
            and text(node) == old
            and re.search(rf"\b{callee}\(.*\*\*", source.text)
        ):
            doubtful.append(found)
    if doubtful:
        raise Impossible(f"`{old}` may be passed to {function.label} by name at {cited(doubtful)}")
    texts.replace(sure, new)


def _hands_on(call: Node, name: str) -> bool:
    """Whether a call gets the function as an argument, as `partial` does."""
    arguments = call.child_by_field_name("arguments")
    return any(text(node).rpartition(".")[2] == name for node in (arguments.named_children if arguments else ()))
