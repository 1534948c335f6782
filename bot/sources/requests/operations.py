"""Reads a request as an exact operation. Only a request that is one as a whole, and fits the repository, counts."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from bot.authors.exact import definitions, dependencies, values
from bot.authors.exact.author import Operation
from bot.authors.exact.imports import unused_imports
from bot.authors.exact.libraries import refuse_override
from bot.authors.exact.texts import Texts
from bot.core.change import FileEdit
from bot.core.errors import BotError, Impossible
from bot.core.paths import is_below, is_test_file
from bot.core.task import Place
from bot.core.text import listing, words
from bot.index.definitions import Definition, Index
from bot.index.occurrences import cited, occurrences
from bot.sources.requests.grounding import (
    Ungrounded,
    creatable,
    files_named,
    ground,
    located,
    no_such_file,
    only,
    within,
)
from bot.sources.requests.intent import KINDS, Renaming, gist, read_local_renaming, read_renaming
from bot.sources.requests.renaming import find_subject


def _text(group: str) -> str:
    """Something in quotes, or one word."""
    return rf"(?P<{group}>\"[^\"]+\"|'[^']+'|`[^`]+`|\S+?)"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(rf"{text}(?:,? please)?[.!]?", re.IGNORECASE)


_WHERE = r"(?: (?:in|from|of|inside|across|throughout) (?P<where>(?:the )?\S+?(?: (?:file|class|function|method))?))?"
_ANYWHERE = r"(?: (?:everywhere|(?:in|across|throughout) (?:all(?: the)? \w+|the (?:project|repo\w*|code\w*))))?"
_DEFINITION = (
    rf"(?:the )?(?:(?:unused|dead|old|private|deprecated|obsolete) )*(?:(?:{KINDS}) )*`?"
    rf"(?P<name>[\w$.]+?)[`()]*(?: (?:{KINDS}))?"
)
_UNUSED_IMPORTS = _pattern(
    r"(?:remove|delete|drop|clean up) (?:(?:all|the|an?|some) )*(?:unused|unneeded|unnecessary|leftover) (?:`?"
    r"(?P<first>[\w.]+)`? )?(?:imports?|requires?)"
    rf"(?: (?:of )?`?(?P<name>[\w.]+?)`?)??{_ANYWHERE}{_WHERE}"
)
_DELETES = _pattern(rf"(?:remove|delete|drop) {_DEFINITION}{_WHERE}")
_MOVES = _pattern(
    rf"move {_DEFINITION}(?: (?:from|in|out of) (?P<where>\S+))? (?:in)?to (?:a new (?:file|module),? )?`?"
    r"(?P<path>.+?\.\w+)`?"
)
_SETTING = r"(?:set|change|update|bump|raise|lower|increase|decrease|reduce|upgrade|downgrade|pin|use)"
_SETS = _pattern(
    rf"{_SETTING} (?:the )?(?:(?:value of|constant|key|option|dependency|package) )?{_text('name')}(?: "
    r"(?:constant|key|option|setting|dependency|version))?"
    rf"(?: in (?P<early>\S+))?(?: from \S+| v?\d\S*)? (?:to|=|->) (?:version )?{_text('value')}{_WHERE}"
)
_PINS = _pattern(rf"(?:{_SETTING} (?:to )?)?(?P<name>@?[\w./-]+?)(?:@[\^~]?|==|>=| v?)(?P<value>\d+\.[\w.]*\w){_WHERE}")
_WHAT = (
    r"(?:(?:all|every|each|the|a|uses?|occurrences?|of|string|text|name|word|url|link|typo|misspelling|spelling):? )*"
)
_EVERY = r"(?i)\b(?:all|every|each|everywhere|across|throughout|typo|misspelling|spelling)\b"
_REPLACES = _pattern(
    rf"(?P<verb>replace|change|update|switch|correct|fix) (?P<what>{_WHAT})(?:from )?{_text('old')}(?: in "
    rf"(?P<early>\S+))? (?:with|by|to|->|=>|→|should be) {_text('new')}{_ANYWHERE}{_WHERE}"
)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] and text[0] in "'\"`" else text


class Operations:
    def __init__(self, index: Index, places: Sequence[Place]) -> None:
        self._index = index
        self._places = places

    def read(self, request: str) -> Operation | None:
        text = gist(request)
        if local := read_local_renaming(text):
            return self._rename_local(local)
        if renaming := read_renaming(text):
            return self._rename(renaming)
        readers: dict[re.Pattern[str], Callable[[re.Match[str]], Operation | None]] = {
            _UNUSED_IMPORTS: self._remove_imports,
            _DELETES: self._delete,
            _MOVES: self._move,
            _SETS: self._set,
            _PINS: self._set_version,
            _REPLACES: self._replace,
        }
        found = (read(match) for pattern, read in readers.items() if (match := pattern.fullmatch(text)))
        return next(filter(None, found), None)

    def _where(self, match: re.Match[str]) -> Sequence[Place] | None:
        """None if the request names a place that is no file, folder or definition, and so is not exact."""
        written = match.groupdict().get("early") or match["where"]
        if not written:
            return [
                Place(d.path, d.first, d.last) if p.line and (d := self._index.at(p.path, p.line)) else p
                for p in self._places
            ]
        grounded, folder = ground(f"in {written}", self._index), written.removeprefix("the ").strip("`/")
        if grounded.absent:
            raise no_such_file(grounded.absent[0], self._index)
        if any(path.startswith(f"{folder}/") for path in self._index.blobs):
            return [Place(folder)]
        holders = [only(mention.word, located(mention, ())) for mention in grounded.mentions]
        return grounded.places or [Place(d.path, d.first, d.last) for d in holders] or None

    def _definition(self, match: re.Match[str], kind: str = "") -> Definition | None:
        name, where = _unquoted(match["name"]), self._where(match)
        found = [d for d in self._index.named(name) if kind in ("", d.kind)] if where is not None else []
        found = [d for d in within(found, where or ()) if all(_holds(place, d.line) for place in where or ())]
        is_function = re.search(r"(?i)\bfunction\b", match[0])
        return only(name, [d for d in found if not (is_function and d.owner)] or found) if found else None

    def _rename(self, renaming: Renaming) -> Operation:
        from bot.authors.rename.leftovers import with_leftovers  # jedi is slow to import
        from bot.authors.rename.rewrite import rename_edits

        holders = [d for d in self._index.named(renaming.within.strip("`()")) if d.kind == "function"]
        if holders or (
            not self._index.named(renaming.old)
            and renaming.old.lower() not in ("this", "it")
            and any(p.line for p in self._places)
        ):
            return self._rename_local(renaming)
        subject = find_subject(renaming, self._places, self._index)

        def edits() -> list[FileEdit]:
            for definition in subject.definitions:
                refuse_override(self._index, definition)
            return with_leftovers(subject, rename_edits(subject))

        return Operation(
            subject.home.path, subject.home.line, subject.home.qualified.removesuffix(subject.old) + subject.new, edits
        )

    def _rename_local(self, renaming: Renaming) -> Operation:
        from bot.authors.rename.local import local_rename

        index, grounded = self._index, ground(f"in {renaming.within}", self._index)
        where = grounded.places or self._places
        pointed = [d for place in self._places if place.line and (d := index.at(place.path, place.line))]
        named = [d for mention in grounded.mentions for d in located(mention, where)]
        named = [
            e
            for d in named
            for e in (
                [d]
                if d.kind == "function"
                else index.named(f"{d.qualified}.__init__") + index.named(f"{d.qualified}.constructor")
            )
        ]
        if not (found := named or pointed):
            holders = (index.at(o.source.path, o.row + 1) for o in occurrences(index, renaming.old))
            found = within([d for d in dict.fromkeys(holders) if d and d.kind == "function"], where)
        if not found:
            raise Ungrounded(f"no function has a variable `{renaming.old}`", "Name the function that has it.")
        function = only(renaming.old, found)
        return _at(function, partial(local_rename, index, function, renaming.old, renaming.new))

    def _remove_imports(self, match: re.Match[str]) -> Operation | None:
        if (where := self._where(match)) is None:
            return None
        name, index = match["first"] or match["name"], self._index
        paths = [
            p
            for p in index.code_files
            if is_below(p, [place.path for place in where]) and re.search(r"\.(?:py|[cm]?[jt]sx?)$", p)
        ]
        sources = [s for s in index.sources(paths) if any(name in (None, found) for found in unused_imports(s))]
        if not sources:
            raise BotError(f"no import{f' of `{name}`' if name else ''} is unused there", "`bot fix` asks your linter.")
        if len(sources) > 1 and not where and not re.search(r"(?i)\b(?:imports|requires|everywhere)\b", match[0]):
            raise Ungrounded(f"there are unused imports in {listing([s.path for s in sources], 10)}", "Name a file.")
        return Operation(sources[0].path, 0, None, partial(definitions.import_removal, sources, name))

    def _delete(self, match: re.Match[str]) -> Operation | None:
        """A request to remove f from g is about a use of f, unless g defines it."""
        found = self._definition(match)
        return _at(found, partial(definitions.deletion, self._index, found)) if found else None

    def _move(self, match: re.Match[str]) -> Operation | None:
        if not (found := self._definition(match)):
            return None
        beside = f"{found.path.rpartition('/')[0]}/{match['path']}".lstrip("/")
        paths = [beside] if beside in self._index.blobs else files_named(match["path"], self._index)
        if len(paths) > 1:
            raise Ungrounded(f"{match['path']} could be {listing(paths, 10)}", "Give its whole path.")
        path = paths[0] if paths else creatable(match["path"] if "/" in match["path"] else beside, self._index)
        return _at(found, partial(definitions.move, self._index, found, path))

    def _set(self, match: re.Match[str]) -> Operation | None:
        value = values.Value(_unquoted(match["value"]), match["value"][0] in "'\"")
        is_name = (not value.is_quoted and bool(self._index.named(value.text))) or (
            bool(re.search(r"[()\[\]{}]", value.text)) and not value.is_quoted
        )
        if is_name or (where := self._where(match)) is None:
            return None
        if version := self._set_version(match):
            return version
        if constant := self._definition(match, "variable"):
            self._refuse_description(value)
            source = self._index.source(constant.path)
            return _at(
                constant, lambda: [FileEdit(source.path, source.text, values.with_constant(source, constant, value))]
            )
        wanted, paths = _unquoted(match["name"]), [place.path for place in where]
        files = [
            p
            for p in self._index.grep(wanted.rpartition(".")[2])
            if p.lower().endswith(values.DATA_FILES) and is_below(p, paths)
        ]
        files = [p for p in sorted(files) if paths or not (is_test_file(p) or "lock" in p or p.count("/") > 1)]
        keys = [
            (s, key)
            for s in self._index.sources(files)
            for key in values.keys_in(s)
            if f".{'.'.join(key)}".endswith(f".{wanted}")
        ]
        keys = [(source, key) for source, key in keys if ".".join(key) == wanted] or keys
        if len(keys) > 1:
            raise Ungrounded(
                f"`{wanted}` could be {listing([f'{chr(46).join(key)} in {s.path}' for s, key in keys], 10)}",
                "Name one.",
            )
        if not keys:
            return None
        self._refuse_description(value)
        data, key = keys[0]
        return Operation(
            data.path, 0, None, lambda: [FileEdit(data.path, data.text, values.with_key(data, key, value))]
        )

    def _refuse_description(self, value: values.Value) -> None:
        """A bare word, as in "change NAME to uppercase", is a value only if the project has it as a string already."""
        word = value.text
        if value.is_quoted or not word.isalpha() or word.lower() in ("true", "false", "none", "null"):
            return
        if not any(self._index.grep(f"{quote}{word}{quote}") for quote in "'\""):
            raise Ungrounded(f"`{word}` may be the new value or describe it", "If it is the value, put it in quotes.")

    def _set_version(self, match: re.Match[str]) -> Operation | None:
        name, version = (
            _unquoted(match["name"]),
            re.fullmatch(r"(?:v|[\^~]|[=>]=)?(\d[\w.+-]*)", _unquoted(match["value"])),
        )
        where = self._where(match) or ()
        if (
            not version
            or name.lower() == "version"
            or not (found := dependencies.versions_of(self._index, name, [p.path for p in where]))
        ):
            return None
        edits = partial(dependencies.with_version, self._index, name, found, version[1])
        return Operation(found[0].source.path, found[0].row + 1, None, edits)

    def _replace(self, match: re.Match[str]) -> Operation | None:
        """An ordinary word, as in "replace print with logging", may describe a change rather than spell it."""
        old, new, where = _unquoted(match["old"]), _unquoted(match["new"]), self._where(match)
        is_spelling = words(match["what"].lower()) & {
            "typo",
            "misspelling",
            "spelling",
            "word",
            "text",
            "string",
            "name",
        }
        is_literal = all(re.search(r"^['\"`]|\w[\d_./:-]+\w|[a-z][A-Z]", match[side]) for side in ("old", "new"))
        if where is None or not (is_literal or is_spelling):
            return None
        defined = self._index.named(old)
        if defined and not match["old"].startswith(("'", '"')) and not any(place.line for place in where):
            is_renaming = new.isidentifier() and not self._index.named(new) and match["verb"].lower() == "replace"
            if is_renaming and not self._index.containing(new):
                return self._rename(Renaming(old, new, match["where"] or ""))
            if not self._index.named(new):
                return None
        found = [
            o
            for o in occurrences(self._index, old)
            if not where or any(is_below(o.source.path, [p.path]) and _holds(p, o.row + 1) for p in where)
        ]
        found = [o for o in found if not any(d.path == o.source.path and d.line == o.row + 1 for d in defined)]
        found = [o for o in found if not (old in new and o.source.text.startswith(new, o.start - new.index(old)))]
        if not found:
            return None

        def edits() -> list[FileEdit]:
            means_all = where or match["verb"].lower() == "replace" or re.search(_EVERY, match[0])
            if len(found) > 1 and not means_all:
                raise Impossible(f'`{old}` is at {cited(found)}; name a file, or say "everywhere"')
            homes = [{d.path for d in self._index.named(name)} for name in (old, new)]
            if all(homes) and homes[0] != homes[1]:
                raise Impossible(f"`{old}` and `{new}` are defined in different files, so imports would have to change")
            texts = Texts(self._index)
            texts.replace(found, new)
            return texts.edits

        return Operation(found[0].source.path, found[0].row + 1, None, edits)


def _holds(place: Place, line: int) -> bool:
    return not place.line or place.line <= line <= (place.last_line or place.line)


def _at(definition: Definition, edits: Callable[[], Sequence[FileEdit]]) -> Operation:
    return Operation(definition.path, definition.line, definition.qualified, edits)
