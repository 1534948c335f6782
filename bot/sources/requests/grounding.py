"""Resolves the paths and names in a request against the index, without a model."""

import difflib
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from bot.core.errors import BotError
from bot.core.paths import is_test_file
from bot.core.task import Place
from bot.core.text import listing, words
from bot.index.definitions import Definition, Index
from bot.index.terms import COMMON
from bot.languages.registry import language_of
from bot.sources.requests.intent import JAPANESE_KINDS, KINDS, PREFIX

_LETTER = r"[^\W\u3000-\u9fff]"  # Japanese sets no space between a name and the next word
_PATH = re.compile(rf"(?:{_LETTER}|[./\\-])*{_LETTER}\.[A-Za-z]\w{{0,4}}?(?!{_LETTER}|\(|\.\w)")
_NAME = re.compile(rf"(?<=`)[\w$]+(?=`)|(?:{_LETTER}|\$)+(?:(?:\.|::|#)(?:{_LETTER}|\$)+)*")
_PERIPHERAL = re.compile(r"(?:^|/)(?:examples?|samples?|docs?|bench(?:marks?)?)/|\.d\.[cm]?ts$|\.pyi$")
_PRODUCTS = ("node.js", "next.js", "vue.js")
_DOCUMENTS = (".md", ".rst", ".txt", ".toml", ".json", ".yml", ".yaml", ".cfg", ".ini", ".html", ".css", ".sh")
# The words around a name that make an ordinary word one, and those that make it a means rather than the subject.
_NAMES_BEFORE = re.compile(
    rf"(?i)\b(?:{KINDS}|make|let|fix|change|update|implement|finish|rewrite|refactor|simplify|document|explain"
    r"|describe|in|inside|of|does|is|calls|uses|about)\s+$"
)
_NAMES_AFTER = re.compile(rf"(?i)\s+(?:{KINDS}|should|must|needs)\b|'s\b|\s*[ぁ-ん]|\s*(?:{JAPANESE_KINDS})|:\s")
_MEANS_BEFORE = re.compile(
    r"(?i)(?:\b|(?=n't))(?:us(?:e|es|ing)|call(?:s|ing)?|rais(?:e|es|ing)|throws?|returns?|catch|instead of"
    r"|with|like|as|than|via"
    r"|through|by|if|when|unless|is|not|exceeds?|pass|accept|handle|(?:not|n't|without) (?:chang|touch|edit"
    r"|modify)\w*)(?: (?:an?|the|new))*\s+`?$"
)
_MEANS_AFTER = re.compile(r"[`()]*\s*(?:を(?:使|呼|投げ|返|送出)|の(?:代わり|よう)|と同)")


class Ungrounded(BotError):
    """A request names something that does not exist, or nothing that tells its target."""

    def __init__(self, message: str, hint: str, candidates: Sequence[Definition] = ()) -> None:
        super().__init__(message, hint)
        self.candidates = candidates  # for the user to choose from


@dataclass(frozen=True)
class Mention:
    word: str
    definitions: tuple[Definition, ...]
    is_code: bool  # written as only a name would be, rather than as an ordinary word
    is_means: bool  # "use x", "raise X": something that the change draws on
    follows_and: bool
    is_location: bool = False  # "in f"


@dataclass(frozen=True)
class Grounded:
    places: list[Place]  # the files that the text names
    absent: list[str]  # paths that it names, and that do not exist
    mentions: list[Mention]
    unknown: list[str]  # what stands where the subject's name would, and is defined nowhere


def ground(text: str, index: Index) -> Grounded:
    places, absent, rest = _paths(_relative(PREFIX.sub("", text), index), index)
    mentions: list[Mention] = []
    unknown = []
    previous_end = None
    for match in _NAME.finditer(re.sub(r"\"[^\"]*\s[^\"]*\"", lambda quoted: " " * len(quoted[0]), rest)):
        word, before, after = match[0], rest[max(0, match.start() - 40) : match.start()], rest[match.end() :][:40]
        is_code = bool(re.search(r"[_$]|\w\w[.:#]+\w\w|[a-z][A-Z]|[A-Z]{2}[a-z]{2}", word) or re.match(r"[`(]", after))
        found = index.named(word) or (index.named(word, any_case=True) if is_code else [])
        is_in_compound = re.search(r"\w-$", before) or re.match(r"-\w", after)
        found = [] if is_in_compound and not is_code else found or _members(word, index)
        found = [d for d in found if not _is_bystander(d, text, places)]
        if kind := re.search(r"(?i)\b(function|method) `?$", before) or re.match(
            r"(?i)[`()]* (function|method)\b", after
        ):
            found = [d for d in found if bool(d.owner) == (kind[1].lower() == "method")] or found
        between = rest[previous_end : match.start()] if previous_end else "?"
        follows_and = bool(re.fullmatch(r"[`()]*\s*(?:,|,?\s*and|と|、)\s*(?:in )?`?", between))
        ends_phrase = re.search(r"\b(?:to|for|from)\s+$", before) and re.match(r"\s*(?:$|[.,;?!])", after)
        is_placed = follows_and or ends_phrase or _NAMES_BEFORE.search(before) or _NAMES_AFTER.match(after)
        is_proper = word[0].isupper() and bool(before.strip())
        if found and (is_code or (word.lower() not in COMMON and (is_placed or is_proper))):
            is_means = bool(_MEANS_BEFORE.search(before) or _MEANS_AFTER.match(after))
            is_location = bool(re.search(r"\b(?:in|inside) (?:the )?`?$", before)) and found[0].kind == "function"
            is_means = mentions[-1].is_means if follows_and else is_means
            mentions.append(Mention(word, tuple(found), is_code or is_proper, is_means, follows_and, is_location))
            previous_end = match.end()
        elif not word[0].isdigit() and all(mention.is_means for mention in mentions):
            is_subject = _NAMES_BEFORE.search(before.rstrip("`")) or (is_code and not before.strip("` "))
            if (
                is_subject
                and not re.match(r"[`()]*\s*(?:という|を(?:追加|作))", after)
                and (is_code or _is_slip(word, index))
            ):
                unknown.append(word)
    return Grounded(places, absent, _with_owners(mentions), unknown)


def _is_bystander(definition: Definition, text: str, places: Sequence[Place]) -> bool:
    """An import that is written as a variable, or a helper of the tests in a request that does not speak of tests."""
    is_import = definition.kind == "variable" and "require(" in definition.signature
    is_meant = re.search(r"(?i)test|spec|fixture|テスト", text) or any(is_test_file(place.path) for place in places)
    return is_import or (is_test_file(definition.path) and not is_meant)


def _relative(text: str, index: Index) -> str:
    """The text with paths from the repository's root in place of absolute ones, which may lead there by a link."""
    root = index.repo.root
    text = text.replace(f"{root}/", "")
    for written in re.findall(r"(?<![\w:/.])/[^\s:`'\"]+\w", text):
        if (file := Path(written).resolve()).is_relative_to(root):
            text = text.replace(written, file.relative_to(root).as_posix())
    return text


def _members(word: str, index: Index) -> list[Definition]:
    """What `res.send` means where the code assigns it so, or where `app` stands for an object of the project's."""
    owner, _, name = word.rpartition(".")
    found = index.named(name) if owner and not any(d.kind == "class" for d in index.named(owner)) else []
    return [d for d in found if d.signature.startswith(word)] or [
        d for d in found if d.owner and not _is_imported(owner, d, index)
    ]


def _is_imported(name: str, near: Definition, index: Index) -> bool:
    source = index.source(near.path)
    return name.partition(".")[0] in {
        *sys.stdlib_module_names,
        *words("".join(map(source.text_of, source.nodes("import")))),
    }


def creatable(path: str, index: Index) -> str:
    file, parts = index.repo.root / path, PurePosixPath(path).parts
    is_inside = not {"..", "/", ".git"} & {part.lower() for part in parts} and file.resolve() == file
    if not is_inside or file.exists():
        raise BotError(f"{path} cannot be created", "Name a new path inside the repository.")
    return path


def _is_slip(word: str, index: Index) -> bool:
    names = {definition.name for definition in index.definitions}
    return word not in COMMON and bool(difflib.get_close_matches(word, names, n=1, cutoff=0.85))


def _paths(text: str, index: Index) -> tuple[list[Place], list[str], str]:
    """The files that a text names, the paths that name none, and the text with both blanked out."""
    places, absent = [], []
    for start, end in list(_path_spans(text, index)):
        written = text[start:end].replace("\\", "/").removeprefix("./")
        if not written.strip():
            continue
        is_located = re.search(r"(?i)\b(?:in|of|inside|to|create|update|fix|edit) [`'\"]?$", text[:start][-12:])
        is_bare = not re.search(r"['\"]$", text[:start]) and PurePosixPath(written).suffix in _DOCUMENTS
        found = files_named(written, index)
        if found and (language_of(written) or is_located or not re.search(r"['\"]$", text[:start])):
            line = re.match(r":(\d{1,9})", text[end:])
            places += [Place(path, int(line[1]) if line else None) for path in found]
        elif (language_of(written) or (is_located and is_bare)) and written.lower() not in _PRODUCTS:
            absent.append(written)
        else:
            continue
        text = text[:start] + " " * (end - start) + text[end:]
    return places, absent, text


def _path_spans(text: str, index: Index) -> Iterator[tuple[int, int]]:
    """Names that no pattern can delimit come first: those with spaces, in Japanese, or without a suffix."""
    for path in index.blobs:
        name = path.rpartition("/")[2]
        if name in text and not _PATH.fullmatch(path) and not (name.isalpha() and name.islower()):
            written = path if path in text else name
            if found := re.search(rf"(?<!{_LETTER}){re.escape(written)}(?!{_LETTER}|\.\w)", text):
                yield found.span()
    yield from (match.span() for match in _PATH.finditer(text))


def files_named(written: str, index: Index) -> list[str]:
    if written in index.blobs:
        return [written]
    if same := [path for path in index.blobs if path.casefold() == written.casefold()]:
        return same
    found = [path for path in index.blobs if f"/{path}".casefold().endswith(f"/{written}".casefold())]
    return [path for path in found if path in index.code_files] or found


def _with_owners(mentions: list[Mention]) -> list[Mention]:
    """In "the sign method of Signer", the class only says which `sign`."""
    classes = {(d.path, d.qualified): m for m in mentions for d in m.definitions if d.kind == "class"}
    narrowed, owners = [], []
    for mention in mentions:
        members = tuple(d for d in mention.definitions if (d.path, d.owner) in classes)
        owners += [classes[d.path, d.owner] for d in members]
        narrowed.append(replace(mention, definitions=members, is_code=True) if members else mention)
    return [mention for mention in narrowed if mention not in owners]


def within(definitions: Sequence[Definition], places: Sequence[Place]) -> list[Definition]:
    """Those in some files or folders. Examples, type stubs and then tests count only where nothing else is left."""
    found = [d for d in definitions if not places or any(PurePosixPath(d.path).is_relative_to(p.path) for p in places)]
    found = [definition for definition in found if not is_test_file(definition.path)] or found
    return [definition for definition in found if not _PERIPHERAL.search(definition.path)] or found


def located(mention: Mention, places: Sequence[Place]) -> list[Definition]:
    """A name's definitions in the files that the request names. It is an error if there are none."""
    if found := within(mention.definitions, places):
        return found
    where = listing([place.path for place in places])
    raise Ungrounded(f"`{mention.word}` is not defined in {where}", f"There is {labels(mention.definitions)}.")


def only(word: str, definitions: Sequence[Definition]) -> Definition:
    if len(definitions) > 1:
        raise Ungrounded(f"`{word}` could be {labels(definitions)}", "Name its class or its file too.", definitions)
    return definitions[0]


def labels(definitions: Sequence[Definition]) -> str:
    return listing([definition.label for definition in definitions], 10)


def no_such_symbol(word: str, index: Index) -> Ungrounded:
    names = {definition.name.casefold(): definition.name for definition in index.definitions}
    close = difflib.get_close_matches(word.rpartition(".")[2].casefold(), names, cutoff=0.5)
    nearest = [definition for name in close for definition in index.named(names[name])[:2]]
    hint = f"The nearest names are {labels(nearest)}." if nearest else "Name a function, class or constant."
    return Ungrounded(f"`{word}` is not defined in this repository", hint)


def no_such_file(path: str, index: Index) -> Ungrounded:
    names = {known.rpartition("/")[2]: known for known in index.blobs}
    nearest = [names[name] for name in difflib.get_close_matches(path.rpartition("/")[2], names, cutoff=0.4)]
    return Ungrounded(
        f"there is no file {path}", f"The nearest are {listing(nearest)}." if nearest else "Check the path."
    )


def require_known(grounded: Grounded, index: Index) -> None:
    """Refuses a request that names something which occurs nowhere in the repository."""
    for word in grounded.unknown:
        owner, _, name = word.rpartition(".")
        is_class = any(definition.kind == "class" for definition in index.named(owner)) if owner else False
        if is_class or (not owner and not index.containing(name)):
            raise no_such_symbol(word, index)
