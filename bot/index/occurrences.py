"""Where a piece of text stands in the repository's own files, whatever their kind."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.core.paths import is_changelog
from bot.core.text import listing, one_line
from bot.git.repo import nul_split
from bot.index.definitions import Index
from bot.index.files import is_foreign
from bot.languages.source import Source


@dataclass(frozen=True)
class Occurrence:
    source: Source
    start: int  # offsets in its text
    end: int

    @property
    def row(self) -> int:
        return self.source.text.count("\n", 0, self.start)

    @property
    def before(self) -> str:
        """On its line."""
        return self.source.text[self.source.text.rfind("\n", 0, self.start) + 1 : self.start]

    @property
    def after(self) -> str:
        return self.source.text[self.end : self.source.text.find("\n", self.end)]


def occurrences_in(source: Source, text: str) -> list[Occurrence]:
    """A text that begins or ends with a letter is not found within a longer word."""
    edges = [
        edge * bool(re.match(r"(?a)[\w$]", end)) for edge, end in ((r"(?<![\w$])", text[0]), (r"(?![\w$])", text[-1]))
    ]
    return [Occurrence(source, *match.span()) for match in re.finditer(re.escape(text).join(edges), source.text)]


def files_with(index: Index, text: str) -> list[str]:
    """Changelogs tell of the past, so they are left out, as are vendored and generated files."""
    search = ("grep", "--no-color", "-lzIF", "--no-recurse-submodules", "-e", text, index.tree, "--")
    paths = (entry.partition(":")[2] for entry in nul_split(index.repo.raw(*search, accept=(0, 1))))
    return [path for path in paths if path in index.blobs and not is_foreign(path) and not is_changelog(path)]


def occurrences(index: Index, text: str) -> list[Occurrence]:
    return [found for source in index.sources(files_with(index, text)) for found in occurrences_in(source, text)]


def cited(found: Sequence[Occurrence]) -> str:
    lines = (f"{o.source.path}:{o.row + 1} `{one_line(o.source.lines[o.row], 50)}`" for o in found)
    return listing(list(dict.fromkeys(lines)), 8)
