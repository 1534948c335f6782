"""Deletes a definition that nothing uses, or moves one to another file."""

import re

from bot.authors.exact.imports import (
    Imported,
    imported,
    restated,
    unused_imports,
    used_names,
    with_imports,
    without_imports,
)
from bot.authors.exact.libraries import refuse_override
from bot.authors.exact.texts import Texts
from bot.authors.rename.modules import Modules
from bot.authors.rename.resolver import text
from bot.core.change import FileEdit
from bot.core.errors import Impossible
from bot.core.text import Splice, spliced, words
from bot.edit.layout import insertion
from bot.index.definitions import Definition, Index
from bot.index.occurrences import Occurrence, cited
from bot.languages.comments import comment_lines
from bot.languages.python.imports import module_file
from bot.languages.source import Source, Symbol

_PLAIN_DECORATORS = {"staticmethod", "classmethod", "property", "dataclass", "cache", "lru_cache", "contextmanager"}


def deletion(index: Index, definition: Definition) -> list[FileEdit]:
    texts = Texts(index)
    source, symbol = _editable(texts, definition)
    decorators = set(re.findall(r"@(?:\w+\.)*(\w+)", source.span(symbol.start, symbol.line))) - _PLAIN_DECORATORS
    if decorators or re.fullmatch(r"__\w+__|constructor", symbol.name) or "export default" in source.lines[symbol.line]:
        raise Impossible(f"{definition.label} may be used without its name, as through a decorator")
    refuse_override(index, definition)
    texts[source.path] = _without(source, definition).text
    if uses := [use for use in texts.occurrences(symbol.name) if not re.search(r"['\"][.\w/]*/$", use.before)]:
        raise Impossible(f"`{symbol.name}` still stands at {cited(uses)}")
    return texts.edits


def import_removal(sources: list[Source], name: str | None) -> list[FileEdit]:
    """One that another file takes from there fails the tests, if they reach it."""
    names = ([found for found in unused_imports(source) if name in (None, found)] for source in sources)
    return [FileEdit(s.path, s.text, without_imports(s, unused).text) for s, unused in zip(sources, names, strict=True)]


def move(index: Index, definition: Definition, path: str) -> list[FileEdit]:
    texts, name = Texts(index), definition.name
    home, symbol = _editable(texts, definition)
    there, language = texts[path], home.language
    assert language
    if definition.owner or path == home.path or not there.language or there.language.name != language.name:
        raise Impossible("only a top-level definition can be moved, and only to another file in its language")
    if any("require(" in source.text or "module.exports" in source.text for source in (home, there)):
        raise Impossible("definitions are moved only between ES modules")
    if name in there.symbols or re.search(r"\bglobal\b|__name__|__file__|import\.meta|__dirname", home.code(symbol)):
        raise Impossible(f"{path} has a `{name}` already, or the definition depends on the file that it is in")
    code = home.with_text(home.span(definition.first - 1, symbol.end))
    if language.braces and not code.lines[symbol.start - definition.first + 1].startswith("export "):
        code = code.with_text(home.span(definition.first - 1, symbol.start) + "export " + home.code(symbol))
    rest, used = _without(home, definition), used_names(code)
    siblings = [s.name for s in rest.children(None) if s.name in used and s.start not in rest.import_rows]
    is_needed = name in used_names(rest)
    users = _importers(texts, definition)
    if (is_needed and (siblings or _imports_from(texts, there, home.path, name))) or (
        siblings and _imports_from(texts, rest, path)
    ):
        raise Impossible(f"{home.path} and {path} would import each other")
    there = without_imports(there, [item.name for item in users.pop(path, ()) if item.name == name])
    there = with_imports(there, _needs(texts, home, there, used, siblings))
    texts[path] = spliced(there.lines, [insertion(there, len(there.lines), [code.lines], top_level=True)])
    texts[home.path] = with_imports(rest, [_import_of(texts, name, path, rest)] * is_needed).text
    for user, items in users.items():
        statement = _import_of(texts, name, path, texts[user])
        statements = [re.sub(rf"(?<=[t{{] ){re.escape(name)}(?=\n| \}})", text(item.node), statement) for item in items]
        texts[user] = with_imports(without_imports(texts[user], [item.name for item in items]), statements).text
    if left := [found for found in texts.occurrences(name) if _is_stale(found, home.path, {path, home.path, *users})]:
        raise Impossible(f"the old place of `{name}` may still be meant at {cited(left)}")
    return texts.edits


def _editable(texts: Texts, definition: Definition) -> tuple[Source, Symbol]:
    source = texts[definition.path]
    if not source.language or source.language.name not in ("python", "javascript", "typescript"):
        raise Impossible("definitions are deleted and moved only in Python, JavaScript and TypeScript")
    symbol = source.symbols[definition.key]
    neighbours = (s for s in source.children(symbol.parent) if s != symbol)
    if any(s.name == symbol.name or s.start < symbol.end <= s.end for s in neighbours):
        raise Impossible(f"{definition.label} is defined more than once, or shares its line")
    return source, symbol


def _without(source: Source, definition: Definition) -> Source:
    """The file without a definition, its comment, and the imports that only it used."""
    start, end = definition.first - 1, definition.last
    if not start:  # a comment at the very top may be a licence
        start = source.symbols[definition.key].start if not source.text.startswith("/**") else 0
    gap = next((n for n, line in enumerate(source.lines[end:]) if line.strip()), None)
    lead = next((n for n, line in enumerate(reversed(source.lines[:start])) if line.strip()), start)
    start, end = (start - lead, end) if gap is None or gap >= lead > 0 or not gap else (start, end + gap)
    rest = source.with_text(spliced(source.lines, [Splice(start, end, [])]))
    rest = without_imports(rest, set(unused_imports(rest)) - set(unused_imports(source)))
    return rest.with_text(rest.text.rstrip("\n") + "\n" if rest.text.strip() else "")


def _origin(texts: Texts, source: Source, item: Imported) -> str | None:
    if source.language and source.language.braces:
        return Modules(texts.index).resolve(source.path, item.module)
    return module_file(source.path, text(item.module), texts.index.blobs) if item.module else None


def _imports_from(texts: Texts, source: Source, path: str, apart_from: str = "") -> bool:
    return any(_origin(texts, source, item) == path and item.name != apart_from for item in imported(source))


def _importers(texts: Texts, definition: Definition) -> dict[str, list[Imported]]:
    found: dict[str, list[Imported]] = {}
    for source in texts.index.sources(texts.index.containing(definition.name)):
        for item in imported(source):
            if item.original == definition.name and _origin(texts, source, item) == definition.path:
                found.setdefault(source.path, []).append(item)
    return found


def _needs(texts: Texts, home: Source, there: Source, used: set[str], siblings: list[str]) -> list[str]:
    """The imports that the moved code needs in its new file."""
    files, own = texts.index.blobs, {item.name: item for item in imported(there)}
    statements = [line for line in home.lines if line.startswith("from __future__") and line not in there.lines]
    if statements and there.text.strip():
        statements = []
    wanted = {name: _import_of(texts, name, home.path, there) for name in siblings}
    for item in imported(home):
        if item.name in used and _origin(texts, home, item) != there.path:
            wanted[item.name] = restated(item, home, there.path, files)
    for name, statement in wanted.items():
        has = restated(own[name], there, there.path, files) if name in own else None
        if (has is None and name in there.symbols) or (has and not _is_alike(has, statement)):
            raise Impossible(f"`{name}` means something else in {there.path}")
    return statements + [statement for name, statement in wanted.items() if name not in own]


def _is_alike(one: str, other: str) -> bool:
    return words(one) <= words(other) or words(other) <= words(one)


def _import_of(texts: Texts, name: str, path: str, user: Source) -> str:
    home = texts[path]
    assert home.language
    styled = texts.index.source(user.path)  # as it was, with the imports that show its style
    if not styled.import_rows:
        styled = user.with_text("export {};\n" * home.language.braces + home.text)
    if not (statement := home.language.import_of(name, home, styled, texts.index.blobs)):
        raise Impossible(f"{user.path} cannot import `{name}` from {path}, which does not export it")
    return statement


def _is_stale(found: Occurrence, old: str, rewritten: set[str]) -> bool:
    """Whether an occurrence of the name may still go through its old module."""
    stem = re.escape(old.rpartition("/")[2].partition(".")[0])
    if re.search(rf"\b{stem}(?:\.|:|::| import .*)$", found.before) or re.search(
        rf"/{stem}(?:\.\w+)?['\"]", found.after
    ):
        return True
    source = found.source
    is_comment = source.language and any(c.start <= found.start < c.end for c in comment_lines(source))
    reaches_old = re.search(rf"(?m)^.*\b(?:import|require|export|import_module)\b.*\b{stem}\b", source.text)
    is_member = found.before.endswith((".", '"', "'"))
    return bool(reaches_old) and not is_comment and (source.path not in rewritten or is_member)
