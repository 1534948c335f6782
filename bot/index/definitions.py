"""Every definition in a tree. A file is parsed once, and then known by its blob."""

import hashlib
import heapq
import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass
from functools import cached_property

from bot.core.errors import BotError
from bot.core.text import decode, one_line
from bot.git.repo import Repo, nul_split
from bot.index.files import MAX_FILE_BYTES, own_files
from bot.index.terms import terms_of
from bot.languages.layout import above_comments
from bot.languages.registry import LANGUAGES, language_of, parse
from bot.languages.source import Source

MAX_SOURCE_FILES = 20_000
NEARBY_FILES = 5_000  # in which the cause of a failing test is looked for
BATCH = 150  # files read from git at a time
KEPT_TERMS = 80
# Entries that another version of the bot wrote are never read.
_VERSION = hashlib.sha256(repr((2, LANGUAGES)).encode()).hexdigest()[:8]
_PATH_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Definition:
    path: str
    key: str
    qualified: str
    kind: str
    line: int  # from 1
    first: int  # with the comments above it
    last: int
    signature: str
    summary: str  # the start of its documentation
    terms: str  # the stems of the words in its code and comments

    @property
    def name(self) -> str:
        return self.qualified.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.qualified.rpartition(".")[0]

    @property
    def cite(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def label(self) -> str:
        return f"{self.qualified} ({self.cite})"


class Index:
    def __init__(self, repo: Repo, tree: str) -> None:
        self.repo = repo
        self.tree = tree

    def near(self, hints: Iterable[str], including: Iterable[str] = ()) -> "Index":
        """In a large tree, the index of only the files whose paths have most of the words in some paths or tests."""
        if len(self.all_code_files) <= NEARBY_FILES:
            return self
        wanted, first = set(_PATH_WORD.findall(" ".join(hints).lower())), set(including)

        def nearness(path: str) -> tuple[bool, int]:
            return path in first, len(wanted.intersection(_PATH_WORD.findall(path.lower())))

        part = Index(self.repo, self.tree)
        part.blobs, part.all_code_files = self.blobs, self.all_code_files
        part.code_files = sorted(heapq.nlargest(NEARBY_FILES, self.all_code_files, key=nearness))
        return part

    @cached_property
    def blobs(self) -> dict[str, str]:
        """The object id of every ordinary file."""
        return {path: oid for path, (mode, oid) in self.repo.entries(self.tree).items() if mode.startswith("100")}

    @cached_property
    def all_code_files(self) -> list[str]:
        return own_files(self.repo, filter(language_of, self.blobs))

    @cached_property
    def code_files(self) -> list[str]:
        """Those whose definitions are indexed."""
        paths = self.all_code_files
        if len(paths) > MAX_SOURCE_FILES:
            message = f"written requests work on up to {MAX_SOURCE_FILES} source files, and here are {len(paths)}"
            raise BotError(message, "Write a task comment instead, or mark folders as linguist-vendored.")
        return paths

    def source(self, path: str) -> Source:
        data = self.repo.read(self.tree, path) or b""
        if len(data) > MAX_FILE_BYTES or b"\0" in data:
            raise BotError(f"{path} is binary or over {MAX_FILE_BYTES // 1_000_000} MB", "Name a source file.")
        return parse(path, decode(data))

    def sources(self, paths: Sequence[str]) -> Iterator[Source]:
        """A file that is too large comes out empty."""
        for start in range(0, len(paths), BATCH):
            for path, data in self.repo.read_all(self.tree, paths[start : start + BATCH]).items():
                yield parse(path, decode(data) if data and len(data) <= MAX_FILE_BYTES else "")

    def grep(self, word: str) -> set[str]:
        """The text files that have a word anywhere."""
        search = ("grep", "--no-color", "-l", "-z", "-I", "-F", "-w", "--no-recurse-submodules", "-e", word, self.tree)
        return {entry.partition(":")[2] for entry in nul_split(self.repo.raw(*search, "--", accept=(0, 1)))}

    def containing(self, word: str) -> list[str]:
        return sorted(self.grep(word).intersection(self.code_files))

    def uses(self, name: str) -> Iterator[tuple[Source, int]]:
        """The lines, from 0, whose code has a name without defining or importing it."""
        for source in self.sources(self.containing(name)):
            skipped = source.import_rows | {s.line for s in source.symbols.values() if s.name == name}
            found = (n for _, n in source.leaves() if n.text == name.encode() and not re.search("string", n.type))
            yield from ((source, row) for row in sorted({node.start_point.row for node in found} - skipped))

    @cached_property
    def definitions(self) -> list[Definition]:
        cache = self.repo.state / "symbols.sqlite"
        cache.parent.mkdir(exist_ok=True)
        try:
            return self._load(str(cache))
        except (sqlite3.Error, ValueError, TypeError):  # damaged, or in use; the next run builds it anew
            cache.unlink(missing_ok=True)
            return self._load(":memory:")

    def _load(self, database: str) -> list[Definition]:
        current = {path: f"{_VERSION}{self.blobs[path]}.{path.rpartition('.')[2]}" for path in self.all_code_files}
        keys = {path: current[path] for path in self.code_files}
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.execute("create table if not exists symbols (blob text primary key, entries text)")
            known = dict(connection.execute("select blob, entries from symbols"))
            connection.executemany("delete from symbols where blob = ?", zip(known.keys() - current.values()))
            for source in self.sources([path for path, key in keys.items() if key not in known]):
                key = keys[source.path]
                known[key] = json.dumps([astuple(definition)[1:] for definition in _definitions_in(source)])
                connection.execute("insert or replace into symbols values (?, ?)", (key, known[key]))
        return [Definition(path, *entry) for path, key in keys.items() for entry in json.loads(known[key])]

    @cached_property
    def _by_name(self) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = {}
        for definition in self.definitions:
            found.setdefault(definition.name.casefold(), []).append(definition)
        return found

    def named(self, name: str, *, any_case: bool = False) -> list[Definition]:
        """The definitions of `name`, `Class.name` or `module.name`. Of overloads, only the longest."""
        dotted = "." + re.sub(r"::|(?<=\w)#", ".", name)
        spell = str.casefold if any_case else str
        found = [
            definition
            for definition in self._by_name.get(dotted.rpartition(".")[2].casefold(), [])
            if spell(f".{_module(definition.path)}.{definition.qualified}").endswith(spell(dotted))
        ]
        found.sort(key=lambda definition: definition.last - definition.line)
        return sorted({(d.path, d.qualified): d for d in found}.values(), key=lambda d: (d.path, d.line))

    def in_file(self, path: str) -> list[Definition]:
        return [definition for definition in self.definitions if definition.path == path]

    def at(self, path: str, line: int) -> Definition | None:
        """The innermost definition that covers a line."""
        return next((d for d in reversed(self.in_file(path)) if d.first <= line <= d.last), None)


def _module(path: str) -> str:
    return path.rpartition(".")[0].replace("/", ".")


def _definitions_in(source: Source) -> Iterator[Definition]:
    for symbol in source.symbols.values():
        # A doc comment may stand a blank line above what it describes.
        is_apart = source.span(max(0, symbol.start - 2), symbol.start).endswith("*/\n\n")
        first = above_comments(source, symbol.start - is_apart)
        docstring = source.docstring(symbol)
        documentation = source.text_of(docstring) if docstring else source.span(first, symbol.start)
        summary = re.split(
            r"(?<=\.)\s|\s@\w", " ".join(re.sub(r"(?m)^[\s/*#\"']+|[/*\"']+$", "", documentation).split())
        )
        # A class is known by its own words, since each member has an entry too.
        own = documentation if symbol.kind == "class" else source.span(first, symbol.end)
        terms = " ".join(term for term, _ in Counter(terms_of(own)).most_common(KEPT_TERMS))
        signature = one_line(source.header(symbol), 200).rstrip(":{ ")
        extent = (symbol.line + 1, first + 1, symbol.end)
        words = (signature, one_line(summary[0], 120), terms)
        yield Definition(source.path, symbol.key, symbol.qualified, symbol.kind, *extent, *words)
