"""Checks the files, lines and names that a model's answer cites."""

import builtins
import keyword
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from bot.core.text import words
from bot.index.definitions import Index
from bot.languages.registry import language_of
from bot.sources.requests.grounding import files_named
from bot.sources.requests.tools import Excerpt

FILE = re.compile(r"(?a)(?<![\w/.-])([\w./-]+\.[A-Za-z]\w*)(?::(\d{1,9})(?:-(\d{1,9}))?)?")
_LINES = re.compile(r"(?i)\blines? (\d{1,9}(?:(?:, | ?[-–] ?| to | and )\d{1,9})*)|(\d{1,9}) ?行目")
_CODE_SPAN = re.compile(r"`+([^`\n]+)`")
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_NAME_IN_PROSE = re.compile(
    r"(?a)\b(?:[A-Za-z][a-z\d]+[A-Z]\w*|\w*[A-Za-z\d]_\w+|_+[A-Za-z]\w*)\b|\b[A-Za-z]\w*(?=\((?!e?s\)))"
)
_EVERYWHERE = {*dir(builtins), *keyword.kwlist, "true", "false", "null", "undefined", "JavaScript", "TypeScript"}


def false_citations(answer: str, question: str, excerpts: Sequence[Excerpt], index: Index) -> list[str]:
    """Files that do not exist, lines that the model was not shown, and names that the code does not have."""
    found = [*_files(answer, excerpts, index), *_lines(answer, excerpts), *_names(answer, excerpts, index)]
    return [cited for cited in dict.fromkeys(found) if not re.search(rf"(?<!\w){re.escape(cited)}(?!\w)", question)]


def _is_file(name: str, index: Index) -> bool:
    """Tells `setup.cfg` from `self.size`."""
    suffix = PurePosixPath(name).suffix
    is_known = language_of(name) or "/" in name or any(path.endswith(suffix) for path in index.blobs)
    return bool(is_known) and name.lower() != "node.js"


def _files(answer: str, excerpts: Sequence[Excerpt], index: Index) -> Iterator[str]:
    for match in FILE.finditer(answer):
        if _is_file(match[1], index):
            paths = files_named(match[1], index)
            is_real = paths or any(match[1] in excerpt.code() for excerpt in excerpts)
            in_file = [excerpt for excerpt in excerpts if excerpt.source.path in paths]
            if not is_real or not all(_is_shown(int(line), in_file) for line in match.groups()[1:] if line):
                yield match[0]


def _lines(answer: str, excerpts: Sequence[Excerpt]) -> Iterator[str]:
    for match in _LINES.finditer(answer):
        if not all(_is_shown(int(line), excerpts) for line in re.findall(r"\d+", match[1] or match[2])):
            yield match[0]


def _is_shown(line: int, excerpts: Sequence[Excerpt]) -> bool:
    return any(excerpt.first <= line <= excerpt.last for excerpt in excerpts)


def _names(answer: str, excerpts: Sequence[Excerpt], index: Index) -> Iterator[str]:
    answer = FILE.sub(lambda match: "" if _is_file(match[1], index) else match[0], answer)
    spans = " ".join(_QUOTED.sub("", span) for span in _CODE_SPAN.findall(answer))
    names = [*re.findall(r"(?a)\b[A-Za-z_]\w+", spans), *_NAME_IN_PROSE.findall(_CODE_SPAN.sub("", answer))]
    known = _EVERYWHERE.union(*(words(f"{e.source.path} {e.source.text}") for e in excerpts))
    return (name for name in dict.fromkeys(names) if name not in known and not index.grep(name))
