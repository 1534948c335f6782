"""What a rename's resolver does not see: the old name in strings, comments, documents, settings and scripts."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from bot.authors.exact.texts import Texts
from bot.authors.rename.subject import Subject
from bot.core.change import FileEdit
from bot.core.errors import Impossible
from bot.core.paths import is_document
from bot.index.occurrences import Occurrence, cited
from bot.languages.comments import comment_lines

_LOOKS_UP = re.compile(
    r"(?:\b(?:[gs]et|has|del)attr|\.object|spyOn|\.stub|getMethod|methodcaller|globals\(\)\[)\b.*['\"]$"
)
_LOADS = r"(?:import_module|__import__|load_source|spec_from_file_location)\(.*\b{}\b"


def with_leftovers(subject: Subject, edits: Sequence[FileEdit]) -> list[FileEdit]:
    """Updates each that surely means the subject, and raises `Impossible` with those that may."""
    texts = Texts(subject.index, edits)
    rivals = [d for d in subject.index.named(subject.old) if d not in subject.definitions]
    is_distinctive = bool(re.search(r"\w_|_\w|[a-z][A-Z]", subject.old)) and not rivals
    sure, doubtful = list[Occurrence](), list[Occurrence]()
    for found in texts.occurrences(subject.old):
        verdict = _means_subject(found, subject, is_distinctive, bool(rivals))
        if verdict is not False:
            (sure if verdict else doubtful).append(found)
    if doubtful:
        raise Impossible(f"`{subject.old}` would be left at {cited(doubtful)}; change those first")
    texts.replace(sure, subject.new)
    return texts.edits


def _means_subject(found: Occurrence, subject: Subject, is_distinctive: bool, has_rivals: bool) -> bool | None:
    """None where there is no telling."""
    source, home, before, after = found.source, PurePosixPath(subject.home.path), found.before, found.after
    module = re.escape(home.parent.name if home.stem == "__init__" else home.stem)
    holders = "|".join(map(re.escape, subject.related_classes)) or module
    is_qualified = bool(re.search(rf"(?<![\w-])(?:{holders})(?:\.|::?|#)$", before))
    is_written_as_code = after.startswith(("(", "`")) or before.endswith(("`", "import "))
    byte = len(source.text[: found.start].encode("utf-8", "replace"))
    node = source.root and source.root.descendant_for_byte_range(byte, byte + 1)
    if node and "identifier" in node.type:  # the resolver has judged it, unless its module is loaded by name
        return None if before.endswith(".") and re.search(_LOADS.format(module), source.text) else False
    if is_qualified:
        return True
    if is_document(source.path) or any(line.start <= found.start < line.end for line in comment_lines(source)):
        return is_distinctive or (is_written_as_code and not has_rivals and not before.endswith("."))
    if node:  # a string
        is_whole = bool(re.search(r"['\".:]$", before) and re.match(r"['\"]", after))
        return None if is_whole and (is_distinctive or _LOOKS_UP.search(before)) else False
    is_code = source.text.startswith("#!") or source.path.endswith(".ipynb")
    is_reference = is_written_as_code or bool(re.search(r"\w[.:]$", before)) or "import " in before
    return None if is_distinctive or is_reference or (is_code and re.search(rf"\b{module}\b", source.text)) else False
