"""What a rename is about: one definition, with those that override it or that it overrides."""

import re
from collections.abc import Sequence

from bot.authors.rename.subject import Subject
from bot.core.errors import BotError
from bot.core.task import Place
from bot.core.text import words
from bot.index.definitions import Definition, Index
from bot.languages.registry import language_of
from bot.sources.requests.grounding import Mention, ground, located, no_such_file, no_such_symbol, only, within
from bot.sources.requests.intent import Renaming


def find_subject(renaming: Renaming, places: Sequence[Place], index: Index) -> Subject:
    found = _candidates(renaming, places, index)
    families = {definition: _related_classes(definition, index) for definition in found}
    # Methods that override one another are one name to their callers.
    roots = [d for d in found if not any(e != d and d.owner in _descendants({e.owner}, e, index) for e in found)]
    home = only(renaming.old, roots or found)
    old, new = home.name, renaming.new.rpartition(".")[2]
    if new == old or not new.replace("$", "_").isidentifier():
        raise BotError(f"`{old}` cannot be renamed to `{new}`", "Give a new name that is an identifier.")
    related_classes = families[home]
    others = [d for d in index.named(old) if d != home and d.owner in related_classes and _is_related(d, home, index)]
    return Subject(index, old, new, (home, *others), frozenset(related_classes))


def _candidates(renaming: Renaming, places: Sequence[Place], index: Index) -> list[Definition]:
    pointed = [d for place in places if place.line and (d := index.at(place.path, place.line))]
    if pointed and renaming.old.lower() in ("this", "it"):
        return pointed
    same = ([e for e in index.in_file(d.path) if e.qualified == d.qualified] for d in index.named(renaming.old))
    real = ([definition for definition in group if not _is_repetition(definition)] for group in same)
    found = [min(group, key=lambda d: d.kind == "variable") for group in real if group]  # a method before its field
    if not found:
        raise no_such_symbol(renaming.old, index)
    where = ground(f"in {renaming.within}", index)
    if where.absent:
        raise no_such_file(where.absent[0], index)
    owners = {d.qualified for mention in where.mentions for d in mention.definitions}
    if owners and not (found := [definition for definition in found if definition.owner in owners]):
        raise no_such_symbol(f"{min(owners)}.{renaming.old}", index)
    if any(place.line for place in places):  # a line may be the definition's, or only a use
        return [d for d in pointed if d in found] or within(found, places) or within(found, ())
    return located(Mention(renaming.old, tuple(found), True, False, False), where.places or places)


def _is_repetition(definition: Definition) -> bool:
    """Whether a definition only repeats the name of its type, as a constructor or a Rust `impl` does."""
    is_constructor = definition.owner.rpartition(".")[2] == definition.name and definition.path.endswith(".java")
    return is_constructor or bool(definition.kind == "class" and re.match(r"(?:unsafe )?impl\b", definition.signature))


def _classes(like: Definition, index: Index) -> list[Definition]:
    language = language_of(like.path)
    assert language
    names = {"javascript", "typescript"} if language.name.endswith("script") else {language.name}
    return [
        d
        for d in index.definitions
        if (d.kind == "class" or "interface " in d.signature) and not re.search(r"\bmod \w", d.signature)
        if (own := language_of(d.path)) and own.name in names
    ]


def _bases(definition: Definition) -> set[str]:
    return words(re.sub(r"\[.*?\]|<.*?>", "", definition.signature)) - {definition.name}


def _descendants(owners: set[str], like: Definition, index: Index) -> set[str]:
    """The classes that derive from some classes, without those themselves."""
    classes, found = _classes(like, index), set[str]()
    names = {owner.rpartition(".")[2] for owner in owners}
    while more := [d for d in classes if d.qualified not in found and _bases(d) & names]:
        found |= {d.qualified for d in more}
        names |= {d.name for d in more}
    return found - owners


def _related_classes(member: Definition, index: Index) -> set[str]:
    if member.path.endswith(".go") and member.owner and member.kind == "function":
        return {member.owner}
    if not any(d.qualified == member.owner and d.path == member.path for d in _classes(member, index)):
        return set()
    definers = {definition.owner for definition in index.named(member.name)} - {""}
    lines = [{owner} | _descendants({owner}, member, index) for owner in definers]
    related_classes = {member.owner}
    while more := {owner for line in lines if line & related_classes for owner in line} - related_classes:
        related_classes |= more
    return related_classes


def _is_related(other: Definition, home: Definition, index: Index) -> bool:
    """False for a member of another file's class that only shares its name with the subject's class."""
    return other.owner != home.owner or other.path == home.path or other.path.endswith((".rs", ".pyi"))
