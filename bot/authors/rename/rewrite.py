"""The edits of a rename. It is refused whole where one reference is in doubt, or the new name is taken."""

import os
import re
from dataclasses import replace

from tree_sitter import Node

from bot.authors.rename.compiled import Go, Java, Rust
from bot.authors.rename.javascript import JavaScript
from bot.authors.rename.python import Python
from bot.authors.rename.resolver import Resolver, role, text, tokens
from bot.authors.rename.subject import Subject
from bot.core.change import FileEdit
from bot.core.errors import Impossible
from bot.core.paths import is_test_file
from bot.core.text import encode
from bot.index.files import own_files
from bot.languages.registry import language_of, parse
from bot.languages.source import Source, error_rows

RESOLVERS = (Python, JavaScript, Go, Rust, Java)


def rename_edits(subject: Subject) -> list[FileEdit]:
    """Raises `Impossible`."""
    resolver = _resolver(subject)
    replacements = resolver.all_replacements()
    if subject.home.path not in replacements:
        raise Impossible(f"the uses of {subject.home.label} cannot be told from other properties of that name")
    edits = []
    for source in sorted(resolver.sources, key=lambda s: (s.path != subject.home.path, is_test_file(s.path))):
        if source.path in replacements:
            _check_free(subject, source)
            new = parse(source.path, replaced(source, replacements[source.path]))
            if error := new.syntax_error(source):
                raise Impossible(f"with the name `{subject.new}`, {source.path} does not parse: {error}")
            edits.append(FileEdit(source.path, source.text, new.text))
    return [part for edit in _with_probes(edits, subject) for part in _moved(edit, resolver)]


def _resolver(subject: Subject) -> Resolver:
    index, language = subject.index, language_of(subject.home.path)
    assert language
    kind = next((resolver for resolver in RESOLVERS if language.name in resolver.languages), None)
    if not kind:
        raise Impossible(f"references in {language.name} cannot be told apart safely; use your editor's rename")
    if unread := own_files(index.repo, (path for path in index.grep(subject.old) if path.endswith(kind.unread))):
        raise Impossible(f"{unread[0]} has `{subject.old}` too, and the bot cannot read that kind of file")
    paths = [p for p in index.containing(subject.old) if (own := language_of(p)) and own.name in kind.languages]
    sources = list(index.sources(paths))
    for source in sources:
        if not source.text or error_rows(source):
            raise Impossible(f"{source.path} has `{subject.old}` too, and is too large or does not parse")
    return kind(subject, sources)


def replaced(source: Source, replacements: list[tuple[Node, str]]) -> str:
    pieces, position = [], 0
    for node, spelling in sorted(replacements, key=lambda entry: entry[0].start_byte):
        pieces += [source.data[position : node.start_byte], spelling.encode()]
        position = node.end_byte
    return b"".join([*pieces, source.data[position:]]).decode()


def _check_free(subject: Subject, source: Source) -> None:
    """Refuses a new name that is in use already, since the two could no longer be told apart."""
    home = subject.home
    for definition in subject.index.named(subject.new):
        is_sibling = definition.path.endswith((".go", ".java")) and not definition.owner and not subject.related_classes
        if definition.owner in subject.related_classes or (
            is_sibling and os.path.dirname(definition.path) == os.path.dirname(home.path)
        ):
            raise Impossible(f"the name is taken by {definition.label}")
    for node in tokens(source, subject.new):
        is_member = text(node.prev_sibling) == "." or bool(re.match("property|field", node.type))
        is_own = is_member and text(node.prev_named_sibling) in ("self", "this", "cls")
        is_bare = not is_member and role(node) != "keyword_argument.name"
        if is_own if subject.related_classes else is_bare:
            raise Impossible(f"the name `{subject.new}` is in use at {source.path}:{node.start_point.row + 1}")


def _with_probes(edits: list[FileEdit], subject: Subject) -> list[FileEdit]:
    """Marks what tests must run: the renamed function or, for a name without a body, a function that uses it."""
    for number, edit in enumerate(edits):
        old, new = parse(edit.path, edit.before or ""), parse(edit.path, edit.after or "")
        pairs = [
            (a, b) for a, b in zip(old.symbols.values(), new.symbols.values(), strict=False) if a.kind == "function"
        ]
        renamed = [(a, b) for a, b in pairs if a.key != b.key]
        if renamed or edit.path != subject.home.path or subject.home.kind != "function":
            chosen = renamed or [(a, b) for a, b in pairs if old.code(a) != new.code(b)]
            if probes := tuple(dict.fromkeys(symbol.key for pair in chosen for symbol in pair)):
                return [*edits[:number], replace(edit, probes=probes), *edits[number + 1 :]]
    return edits


def _moved(edit: FileEdit, resolver: Resolver) -> list[FileEdit]:
    path, index = resolver.new_path(edit.path), resolver.subject.index
    if path == edit.path:
        return [edit]
    try:  # a new file has no bytes of its own to take its line ends from
        after = encode(edit.after or "", index.repo.read(index.tree, edit.path) or b"").decode()
    except UnicodeDecodeError as error:
        raise Impossible(f"{edit.path} must be renamed too, and is not UTF-8; convert it first") from error
    return [FileEdit(edit.path, edit.before, None), FileEdit(path, None, after, probes=edit.probes)]
