"""Several files, as an operation changes them bit by bit."""

from collections.abc import Iterable

from bot.core.change import FileEdit
from bot.index.definitions import Index
from bot.index.occurrences import Occurrence, files_with, occurrences_in
from bot.languages.registry import parse
from bot.languages.source import Source


class Texts:
    def __init__(self, index: Index, edits: Iterable[FileEdit] = ()) -> None:
        self.index = index
        self._edits = {edit.path: edit for edit in edits}

    def __getitem__(self, path: str) -> Source:
        return parse(path, self._edits[path].after or "") if path in self._edits else self.index.source(path)

    def __setitem__(self, path: str, text: str) -> None:
        earlier = self._edits.get(path)
        before = earlier.before if earlier else self[path].text if path in self.index.blobs else None
        self._edits[path] = FileEdit(path, before, text, probes=earlier.probes if earlier else ())

    def occurrences(self, text: str) -> list[Occurrence]:
        paths = files_with(self.index, text)
        sources = [*self.index.sources([p for p in paths if p not in self._edits]), *map(self.__getitem__, self._edits)]
        return [found for source in sources for found in occurrences_in(source, text)]

    def replace(self, found: Iterable[Occurrence], text: str) -> None:
        for occurrence in sorted(found, key=lambda occurrence: -occurrence.start):
            old = self[occurrence.source.path].text
            self[occurrence.source.path] = old[: occurrence.start] + text + old[occurrence.end :]

    @property
    def edits(self) -> list[FileEdit]:
        return list(self._edits.values())
