"""What the model sees of the code around a target, most needed first."""

import re

from bot.core.task import Task
from bot.core.text import indentation, one_line, words
from bot.index.target import Target
from bot.languages.base import Codebase
from bot.languages.layout import above_comments
from bot.languages.source import Source, Symbol, rows

FEW_IMPORTS = 6
MAX_MEMBERS = 30
MAX_SIGNATURES = 12
BRIEF = 250  # characters


def context_pieces(target: Target, task: Task, codebase: Codebase) -> list[tuple[int, str]]:
    """The code to show beside the target, each piece with its line. The last pieces are the first to be dropped."""
    source, symbol = target.source, target.symbol
    if not source.language:
        return []
    wanted = source.names(target.start, target.end) | words(task.text)
    if symbol and (docstring := source.docstring(symbol)):
        wanted |= set(re.findall(r"(\w+)[(`]", source.text_of(docstring)))
    imports = [(rows(node).start, source.text_of(node) + "\n") for node in source.nodes("import")]
    used = [entry for entry in imports if (words(entry[1]) - {"from", "import", "as"}) & wanted]
    outermost = source.outermost(symbol) if symbol else None
    neighbours = [s for s in source.children(None) if s.name in wanted and s != outermost]
    pieces = [*used, *((s.start, outline(source, s)) for s in neighbours[:MAX_SIGNATURES])]
    if symbol and (comment := source.span(above_comments(source, symbol.start), symbol.start)):
        pieces.insert(0, (2 * len(source.lines) + 1, comment))  # dropped last, and shown last
    if symbol and symbol.parent:
        pieces += _surroundings(source, symbol, wanted)
    for name in sorted(wanted & words("".join(text for _, text in used)))[:MAX_SIGNATURES]:
        if (home := source.language.home_of(name, source, codebase)) and name in home.symbols:
            pieces.append((imports[-1][0], outline(home, home.symbols[name])))
    if len(imports) <= FEW_IMPORTS:  # they hint at what a body may use, unless they are only for annotations
        pieces += [entry for entry in imports if entry not in used and not words(entry[1]) & {"typing", "__future__"}]
    return pieces


def briefly(pieces: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """The most needed ones that are short together. A small model reads little faster than it writes."""
    kept, room = [], BRIEF
    for piece in pieces:
        if len(piece[1]) <= room:
            kept.append(piece)
            room -= len(piece[1])
    return kept


def _surroundings(source: Source, symbol: Symbol, wanted: set[str]) -> list[tuple[int, str]]:
    """The class or function around a symbol. It sorts last, so that the target reads as its next member."""
    owner = source.symbols[symbol.parent or ""]
    last = len(source.lines)
    members = [member for member in source.children(owner.key) if member != symbol]
    members.sort(key=lambda member: not (_is_constructor(member, owner) or member.name in wanted))
    shown = [(last + member.start + 1, _member(source, member, owner)) for member in members[:MAX_MEMBERS]]
    return [(last + owner.start, source.header(owner) + "\n"), *shown]


def _is_constructor(member: Symbol, owner: Symbol) -> bool:
    return member.name in ("__init__", "constructor", "initialize", "__construct", "new", owner.name)


def _member(source: Source, member: Symbol, owner: Symbol) -> str:
    """A short constructor is shown whole, since it names the attributes."""
    if _is_constructor(member, owner) and member.end - member.start <= 20:
        return source.code(member)
    return signature(source, member)


def outline(source: Source, symbol: Symbol) -> str:
    members = source.children(symbol.key)[:MAX_MEMBERS] if symbol.kind == "class" else []
    if not members:
        return signature(source, symbol)
    lines = [source.header(symbol) + "\n", *(_member(source, member, symbol) for member in members)]
    return "".join(lines) + ("}\n" if source.header(symbol).endswith("{") else "")


def signature(source: Source, symbol: Symbol) -> str:
    """A definition without its body, but with the first line of its docstring."""
    indent = indentation(source.lines[symbol.line])
    if not symbol.body:
        code = source.code(symbol)
        return code if len(code) < 300 else indent + one_line(code, 120) + "\n"
    header = source.header(symbol)
    if header.endswith("{"):
        return header + " ... }\n"
    docstring = source.docstring(symbol)
    summary = source.text_of(docstring).strip("\"' \n").partition("\n")[0] if docstring else ""
    return f'{header}\n{indent}    """{summary}"""\n' if summary else header + " ...\n"
