"""Finds the lines that a request is about by the text that it quotes, or in documents and settings by its words."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from bot.core.paths import is_below, is_changelog, is_document, is_test_file
from bot.core.task import Place
from bot.index.definitions import Index
from bot.index.files import is_foreign
from bot.index.occurrences import Occurrence, occurrences
from bot.index.terms import terms_of
from bot.languages.registry import language_of
from bot.sources.requests.intent import gist

MOST_OCCURRENCES = 60  # text that is more common says nothing about a place
MOST_DOCUMENTS = 500
_QUOTED = re.compile(r"\"([^\"]{2,})\"|(?<!\w)'([^']{2,})'(?!\w)|`([^`]{2,})`|“([^”]+)”|「([^」]+)」")
_SPELT_AS_CODE = re.compile(r"(?a)\w+://\S*\w|(?<![\w-])--?\w[\w-]+|\b\w+(?:[._/-]\w+)+|\b[A-Za-z][a-z]*[a-z][A-Z]\w*")
ABOUT_PROSE = re.compile(
    r"(?i)\b(?:docs?|documentation|readme|typos?|spelling|grammar|wording|links?|examples?|guide|tutorial)\b"
)
_ABOUT_SETTINGS = re.compile(r"(?i)\b(?:ci|workflows?|build|deps|dependenc\w+|matrix|classifiers?|metadata|config)\b")


def quoted_lines(text: str, index: Index, places: Sequence[Place], *, is_strict: bool = False) -> list[Occurrence]:
    """Of the rarest text that the request quotes or, unless `is_strict`, spells as code. Tests come last."""
    quoted = [next(filter(None, groups)) for groups in _QUOTED.findall(text)]
    for literals in (quoted, [] if is_strict else _SPELT_AS_CODE.findall(_QUOTED.sub("", gist(text)))):
        found = (occurrences(index, literal.removesuffix("()") or literal) for literal in literals[:8])
        near = ([o for o in group if is_below(o.source.path, [place.path for place in places])] for group in found)
        own = ([o for o in group if not is_test_file(o.source.path)] or group for group in near)
        if usable := [group for group in own if 0 < len(group) <= MOST_OCCURRENCES]:
            return min(usable, key=len)
    return []


def is_about_text(request: str) -> bool:
    return bool(ABOUT_PROSE.search(request) or _ABOUT_SETTINGS.search(request))


def best_line(request: str, index: Index, paths: Sequence[str] = ()) -> tuple[str, int] | None:
    """The line that shares the rarest words with a request. Its neighbours and its file's name count too."""
    if not paths:
        wanted = (
            is_document
            if ABOUT_PROSE.search(request)
            else lambda path: path.endswith((".toml", ".yml", ".yaml", ".cfg", ".ini", "package.json"))
        )
        paths = [p for p in index.blobs if wanted(p) and not (is_foreign(p) or is_changelog(p) or language_of(p))]
    asked = set(terms_of(ABOUT_PROSE.sub("", request)))
    files = {
        s.path: [asked.intersection(terms_of(line)) for line in s.lines] for s in index.sources(paths[:MOST_DOCUMENTS])
    }
    counts = Counter(term for lines in files.values() for terms in lines for term in terms)

    def weight(terms: set[str]) -> float:
        return sum(1 / math.log(2 + counts[term]) for term in terms)

    def score(path: str, row: int) -> float:
        around = set().union(*files[path][max(0, row - 2) : row + 3])
        return (
            weight(files[path][row])
            + weight(around)
            + 3 * weight(set(terms_of(request)) & set(terms_of(path.rpartition(".")[0])))
        )

    rows = [(path, row) for path, lines in files.items() for row, terms in enumerate(lines) if terms]
    return max(rows, key=lambda place: score(*place), default=None)
