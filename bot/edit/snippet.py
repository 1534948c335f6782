"""Puts code from a reply where it belongs. Only the target, and what it needs, is taken."""

import re
import textwrap

from bot.core.errors import Rejected, Unreadable
from bot.core.task import GoalKind, Task
from bot.core.text import Splice, indentation, listing, spliced, split
from bot.edit.imports import import_splice
from bot.edit.layout import insertion, reindented
from bot.edit.plain import is_whole_file
from bot.index.markers import ANY_GREP, DIRECTIVE
from bot.index.target import Target
from bot.languages.layout import above_comments, indent_unit
from bot.languages.registry import parse
from bot.languages.source import Source, Symbol


def place_snippet(code: str, target: Target, *, may_be_body: bool) -> str:
    """The file's new text, given a function, a body, some members, a region or a whole file."""
    home, symbol = target.source, target.symbol
    assert home.language
    if not symbol and target.start < target.end:
        return _replace_region(code, target)
    if not symbol:
        return _add_symbols(parse(home.path, code), target)
    readings = [parse(home.path, code)]
    if any(home.language.member_shell):
        readings.append(parse(home.path, _in_shell(code, home)))
    for snippet in sorted(readings, key=lambda reading: bool(reading.root and reading.root.has_error)):
        if match := _definition(snippet, symbol, home):
            return _replace_symbol(snippet, match, target)
    if symbol.kind == "class" and (members := _outermost(readings[-1], code)):
        return _finish(readings[-1], members, _merged_members(readings[-1], members, target), target)
    _refuse_other_symbols(readings[0], target, is_indented=bool(indentation(code.lstrip("\n"))))
    if symbol.kind == "function" and may_be_body:
        for snippet in _as_body(readings[0], symbol, home):
            if (match := _definition(snippet, symbol, home)) and snippet.root and not snippet.root.has_error:
                return _replace_symbol(snippet, match, target)
    raise Unreadable(f"the reply holds no {symbol.kind} {target.label} that parses")


def _in_shell(code: str, home: Source) -> str:
    """Members as they parse alone. The comma after a member of an object comes back later."""
    assert home.language
    return (code.rstrip().removesuffix(",") + "\n").join(home.language.member_shell)


def _definition(snippet: Source, symbol: Symbol, home: Source) -> Symbol | None:
    """The reply's definition of a symbol. Of several, it is the last, unless the file has several too."""
    named = [s for s in snippet.symbols.values() if s.name == symbol.name and s.kind == symbol.kind]
    same_path = [s for s in named if s.qualified == symbol.qualified]
    if len(same_path) > 1 and sum(s.qualified == symbol.qualified for s in home.symbols.values()) > 1:
        return snippet.symbols.get(symbol.key)
    elsewhere = [s for s in named if s.parent is None or s.parent not in home.symbols]
    return next(reversed(same_path or elsewhere), None)


def _outermost(snippet: Source, code: str) -> list[Symbol]:
    top = snippet.children(None)
    return top if snippet.text == code or not top else snippet.children(top[0].key)


def _refuse_other_symbols(snippet: Source, target: Target, *, is_indented: bool) -> None:
    """Refuses a reply that holds only definitions of other symbols."""
    others = [s for s in snippet.children(None) if s.kind != "variable"]
    covered = {row for s in others for row in range(s.start, s.end)} | snippet.import_rows
    rest = "".join(line for row, line in enumerate(snippet.lines) if row not in covered)
    if others and not (rest.strip() and (is_indented or re.search(r"\b(?:return|yield)\b", rest))):
        raise Rejected(f"the reply defines {listing([f'`{s.name}`' for s in others])} instead of {target.label}")


def _as_body(body: Source, symbol: Symbol, home: Source) -> list[Source]:
    assert home.language
    indent = indentation(home.lines[symbol.line])
    header = home.header(symbol, docstring=not body.text.lstrip().startswith(('"""', "'''"))) + "\n"
    lines = reindented(body, 0, len(body.lines), indent + (indent_unit(home) or "    "), home)
    last = home.lines[symbol.end - 1]
    closer = last if last.startswith(indent + "}") or last.strip() == "end" else indent + "}\n"
    texts = [header + "".join(lines) + (closer if home.language.braces else ""), header + body.text]
    return [parse(home.path, form) for text in texts for form in (text, _in_shell(text, home))]


def _replace_symbol(snippet: Source, match: Symbol, target: Target) -> str:
    assert target.symbol
    members = snippet.children(match.key)
    missing = {s.name for s in target.source.children(target.symbol.key)} - {s.name for s in members}
    if target.symbol.kind == "class" and missing and members:
        return _finish(snippet, members, _merged_members(snippet, members, target), target)
    home = target.source
    if _tokens(snippet, match) == _tokens(home, target.symbol):
        edited = [
            f"`{key}`"
            for key, other in snippet.symbols.items()
            if key in home.symbols and other.kind == "function" and not key.startswith(match.key + ".")
            if _tokens(snippet, other) != _tokens(home, home.symbols[key])
        ]
        if edited:
            raise Rejected(f"the reply edits {listing(edited)} instead of {target.label}")
    return _finish(snippet, [match], [_replacement(snippet, match, target.symbol, home)], target)


def _tokens(source: Source, symbol: Symbol) -> list[str]:
    return [token for _, token in source.shape(symbol.line, symbol.end)]


def _replacement(snippet: Source, new: Symbol, old: Symbol, home: Source) -> Splice:
    """Puts the reply's definition in place of the old one. Decorators and `export` stay if the reply omits them."""
    lines = reindented(snippet, new.start, new.end, indentation(home.lines[old.line]), home)
    exported = re.match(r"(\s*)(export (?:default )?)", home.lines[old.line])
    at = new.line - new.start
    if exported and not lines[at].lstrip().startswith("export "):
        lines[at] = exported[0] + lines[at].lstrip()
    if home.lines[old.end - 1].endswith(",\n") and not lines[-1].endswith(",\n"):  # a member of an object
        lines[-1] = lines[-1].rstrip("; \n") + ",\n"
    return Splice(old.start if at else old.line, old.end, lines)


def _merged_members(snippet: Source, members: list[Symbol], target: Target) -> list[Splice]:
    """Members replace those of their name, and new ones are added. The rest of the class stays."""
    home, owner = target.source, target.symbol
    assert owner and home.language
    existing = {member.name: member for member in reversed(home.children(owner.key))}
    members = list({member.name: member for member in members}.values())
    splices = [_replacement(snippet, m, existing[m.name], home) for m in members if m.name in existing]
    indent = indentation(home.lines[owner.line]) + (indent_unit(home) or "    ")
    fields = [member.end for member in existing.values() if member.kind == "variable"]
    end = owner.end - home.language.braces
    blocks = []
    for member in members:
        if member.name not in existing:
            lines = reindented(snippet, member.start, member.end, indent, home)
            if member.kind == "variable" and fields:
                splices.append(Splice(max(fields), max(fields), lines))
            else:
                blocks.append(lines)
    return [*splices, insertion(home, end, blocks, top_level=False)] if blocks else splices


def _finish(snippet: Source, taken: list[Symbol], splices: list[Splice], target: Target) -> str:
    """Adds the helpers and imports that the taken symbols use."""
    home, symbol = target.source, target.symbol
    assert symbol and home.language
    used = set().union(*(snippet.names(s.start, s.end) for s in taken))
    known = {s.name for s in [*home.children(None), *home.children(symbol.parent)]} | {s.name for s in taken}
    offered = [s for s in snippet.symbols.values() if s.parent in (None, taken[0].parent) and s.name not in known]
    offered = [s for s in offered if s.start not in snippet.import_rows]
    helpers: list[Symbol] = []
    while more := [s for s in offered if s.name in used and s not in helpers and _is_helper(s, taken, snippet)]:
        helpers += more
        used = used.union(*(snippet.names(s.start, s.end) for s in more))
    helpers.sort(key=lambda helper: helper.start)
    methods = [helper for helper in helpers if symbol.parent and _is_member(helper, taken[0], snippet)]
    if methods:
        indent = indentation(home.lines[symbol.line])
        blocks = [reindented(snippet, s.start, s.end, indent, home) for s in methods]
        splices = [*splices, insertion(home, symbol.end, blocks, top_level=False)]
    if blocks := [reindented(snippet, s.start, s.end, "", home) for s in helpers if s not in methods]:
        splices = [
            insertion(home, above_comments(home, home.outermost(symbol).start), blocks, top_level=True),
            *splices,
        ]
    return _with_imports(snippet, used, splices, home)


def _is_helper(symbol: Symbol, taken: list[Symbol], snippet: Source) -> bool:
    """Tells a helper from a usage example, such as `numbers = [1, 2]` where `numbers` is a parameter."""
    if symbol.kind != "variable":
        return not any(symbol.start <= s.start < symbol.end for s in taken)
    is_local = re.compile(rf"\b{re.escape(symbol.name)}\s*=(?!=)")
    if any(symbol.name in re.findall(r"\w+", snippet.header(s)) and s.kind == "function" for s in taken):
        return symbol.name.isupper()
    return not any(is_local.search(snippet.code(s)) for s in taken) or symbol.start < taken[0].start


def _is_member(helper: Symbol, match: Symbol, snippet: Source) -> bool:
    assert snippet.language
    through_object = re.search(rf"(?:\.|::|->){re.escape(helper.name)}\b", snippet.code(match))
    return helper.parent == match.parent and bool(
        helper.parent or through_object or not snippet.language.free_functions
    )


def _with_imports(snippet: Source, used: set[str], splices: list[Splice], home: Source) -> str:
    if statements := home.language and home.language.needed_imports(snippet, used, home):
        splices = [import_splice(home, statements), *splices]
    return spliced(home.lines, splices)


def _add_symbols(snippet: Source, target: Target) -> str:
    home = target.source
    defined = snippet.children(None)
    new = list({s.key: s for s in defined if s.name not in home.symbols and "#" not in s.key}.values())
    if definitions := [s for s in new if s.kind != "variable"]:
        used = set().union(*(snippet.names(s.start, s.end) for s in definitions))
        # Statements under the definitions show how to call them.
        new = [s for s in new if s in definitions or s.start < definitions[0].start or s.name.isupper()]
        new = [s for s in new if s in definitions or s.name in used or s.name.isupper()]
    if new:
        spans = [(s.start, s.end) for s in new]
    elif defined:
        raise Rejected(f"the reply only repeats {listing([f'`{s.name}`' for s in defined])}, and adds nothing")
    else:
        code = [row for row, line in enumerate(snippet.lines) if line.strip() and row not in snippet.import_rows]
        spans = [(code[0], code[-1] + 1)] if code else []
    if not spans:
        return _with_imports(snippet, snippet.names(), [], home)
    blocks = [reindented(snippet, start, end, "", home) for start, end in spans]
    used = set().union(*(snippet.names(start, end) for start, end in spans))
    below_imports = max((row + 1 for row in home.import_rows), default=0)
    row = below_imports if not any(s.start < below_imports for s in home.symbols.values()) else 0
    return _with_imports(snippet, used, [insertion(home, max(row, target.start), blocks, top_level=True)], home)


def _replace_region(code: str, target: Target) -> str:
    home = target.source
    if is_whole_file(code, target):
        return code
    snippet = parse(home.path, code.strip("\n") + "\n")
    indent = indentation(target.code.lstrip("\n"))
    lines = reindented(snippet, 0, len(snippet.lines), indent, home)
    return spliced(home.lines, [Splice(target.start, target.end, lines)])


def with_doc_comment(code: str, text: str, target: Target, task: Task) -> str:
    """`text` with the comment that a reply has above the target, in a language that documents it there."""
    home, symbol = target.source, target.symbol
    if not symbol or not home.language or not home.language.braces:
        return text
    for snippet in (home.with_text(code), home.with_text(_in_shell(code, home))):
        match = _definition(snippet, symbol, home)
        if match and (first := above_comments(snippet, match.start)) < match.start:
            new = home if task.goal is GoalKind.DOCUMENT else home.with_text(text)
            end = new.symbols.get(symbol.key, symbol).start
            indent = indentation(new.lines[end])
            lines = split(textwrap.indent(textwrap.dedent(snippet.span(first, match.start)), indent))
            start = above_comments(new, end)
            # Only a comment of the same kind is replaced, and never one that speaks to a tool.
            old = new.span(start, end)
            is_same_kind = old.lstrip()[:3] == lines[0].lstrip()[:3] and not re.search(ANY_GREP, old, re.IGNORECASE)
            return spliced(
                new.lines, [Splice(start, end if is_same_kind and not DIRECTIVE.search(old) else start, lines)]
            )
    return text
