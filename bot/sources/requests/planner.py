"""Turns a request for a change into steps, each with one target in one file."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from bot.authors.steps import PlanStep
from bot.core.errors import BotError
from bot.core.paths import is_test_file
from bot.core.task import Place
from bot.core.text import listing
from bot.index.definitions import Definition
from bot.index.ranking import leaders, ranked
from bot.index.terms import COMMON
from bot.languages.registry import language_of
from bot.sources.requests.finder import Finder
from bot.sources.requests.grounding import (
    Grounded,
    Mention,
    creatable,
    ground,
    located,
    no_such_file,
    only,
    require_known,
    within,
)
from bot.sources.requests.intent import JAPANESE_KINDS, KINDS, VERBS, gist
from bot.sources.requests.passages import best_line, is_about_text, quoted_lines

MAX_STEPS = 12
SHORT_FILE = 40  # lines; such a file without symbols is edited whole
_CLAUSE = re.compile(
    rf"(?i)((?:[;.]\s+|,?\s+(?:and then|and|then)\s+)(?=(?:then |also )?(?:(?:{VERBS}|in)\s|\S+ (?:should|must)\b))|。)"
)
_CREATES = re.compile(
    r"(?i)\b(?:add|write|create|define|introduce) (?:an? |the )?(?:new )?(?:helper )?"
    r"(?:(?P<kind>function|method|class|constant|helper|test)s?\b(?: (?:called|named))?(?: `?(?P<name>[\w$]+))?"
    r"|`?(?P<first>[\w$]+)(?:\([^)]*\))?`? (?P<second>function|method|class|constant|helper)\b)"
    rf"|(?P<japanese>{JAPANESE_KINDS})[ -~]*を[ -~]*に?(?:追加|作)"
)
_NAMES_DOCUMENT = re.compile(r"(?i)\b(?:docs|documentation|readme|guide|tutorial)\b(?!:)")
_NEW_FILE = re.compile(r"(?i)\bcreate\b|\bnew (?:file|module)\b|作成|作っ|新しいファイル")
_CALLERS = re.compile(
    r"(?i)\b(?:update|fix|adapt|adjust|change|and)(?: all)?(?: its| the| their)? call(?:ers| sites)\b|呼び出し元"
)


def _changing(definition: Definition, text: str) -> PlanStep:
    return PlanStep(definition.path, text, definition.key, definition.line)


class Planner:
    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._index = finder.index

    def plan(self, text: str, places: Sequence[Place]) -> list[PlanStep]:
        steps = [self._pointed_at(place, text) for place in places if place.line] or self._named(text, places)
        steps = steps or self._unnamed(text, places)
        if _CALLERS.search(text):
            steps += [caller for step in steps for caller in self._callers(step, text)]
        merged: dict[object, PlanStep] = {}
        for step in sorted(steps, key=lambda step: not step.adds or is_test_file(step.path)):
            earlier = merged.setdefault((step.path, step.key, step.lines, step.adds and step.text), step)
            if step.key and not step.is_optional and step.text not in earlier.text:
                merged[step.path, step.key, step.lines, False] = replace(earlier, text=f"{earlier.text}; {step.text}")
        if len(merged) > MAX_STEPS:
            raise BotError(f"the change has {len(merged)} steps, and the most is {MAX_STEPS}", "Ask for it in parts.")
        return list(merged.values())

    def _pointed_at(self, place: Place, text: str) -> PlanStep:
        assert place.line
        if place.path not in self._index.blobs:
            raise no_such_file(place.path, self._index)
        first, last = sorted((place.line, place.last_line or place.line))
        if first > max(1, size := len(self._index.source(place.path).lines)):
            raise BotError(f"{place.path} has no line {first}: it has {size}", "Point at one of its lines.")
        around = [d for d in self._index.in_file(place.path) if d.first <= first and min(last, size) <= d.last]
        return PlanStep(place.path, text, around[-1].key if around else None, first, range(first - 1, min(last, size)))

    def _named(self, text: str, places: Sequence[Place]) -> list[PlanStep]:
        """Each clause that names a target is a step. The others belong to the clause before them."""
        pieces = _CLAUSE.split(text)
        clauses: list[str] = []
        has_target = False
        for joint, clause in zip(["", *pieces[1::2]], pieces[::2], strict=True):
            grounded = ground(clause, self._index)
            is_step = bool(_subjects(grounded) or _CREATES.search(clause) or grounded.absent)
            if not clauses or (is_step and has_target):
                clauses.append(clause)
            else:
                clauses[-1] += joint + clause
            has_target = has_target or is_step
        steps: list[PlanStep] = []
        for clause in sorted(
            clauses, key=lambda clause: bool(_CREATES.search(clause))
        ):  # new code goes beside the rest
            found = self._steps_of(clause, places, steps)
            if not found and len(clauses) > 1:
                found = self._unnamed(clause, places)
            steps += found
        return steps

    def _steps_of(self, clause: str, places: Sequence[Place], others: list[PlanStep]) -> list[PlanStep]:
        grounded = ground(clause, self._index)
        if grounded.absent:
            if not self._is_new_file(grounded.absent[0], clause):
                raise no_such_file(grounded.absent[0], self._index)
            return [PlanStep(creatable(grounded.absent[0], self._index), clause)]
        if pointed := [place for place in grounded.places if place.line]:
            return [self._pointed_at(place, clause) for place in pointed]
        where = [place for place in grounded.places if language_of(place.path)] or places
        creates = _CREATES.search(clause)
        name = (creates["name"] or creates["first"] or "") if creates else ""
        exists = name.lower() not in COMMON and any(name == mention.word for mention in grounded.mentions)
        if creates and not (exists and clause.lower().startswith("write")):
            return [self._new_code(clause, creates, grounded, where, others)]
        require_known(grounded, self._index)
        subjects = _subjects(grounded)
        names_document = grounded.places and not any(language_of(place.path) for place in grounded.places)
        is_weak = subjects and not any(
            re.search(r"[_.]|[a-z][A-Z]", m.word) or f"`{m.word}" in clause for m in subjects
        )
        if subjects and all(_only_declares(mention, clause) for mention in subjects):
            return []
        if is_about_text(clause) and (names_document or (is_weak and not where and _NAMES_DOCUMENT.search(clause))):
            return []
        if (
            subjects
            and not any(m.is_code for m in subjects)
            and quoted_lines(clause, self._index, where, is_strict=True)
        ):
            return []
        others_named = (within(m.definitions, ()) for m in grounded.mentions if m not in subjects)
        means = tuple(found[0] for found in others_named if len(found) == 1 and not found[0].owner)
        return [replace(_changing(_likeliest(m, where, clause), clause), means=means) for m in subjects]

    def _new_code(
        self, clause: str, creates: re.Match[str], grounded: Grounded, where: Sequence[Place], others: list[PlanStep]
    ) -> PlanStep:
        kind = (creates["kind"] or creates["second"] or creates["japanese"]).lower()
        classes = [mention for mention in grounded.mentions if mention.definitions[0].kind == "class"]
        if kind in ("method", "メソッド") and classes:
            return _changing(only(classes[0].word, located(classes[0], where)), clause)
        files = [place.path for place in where if place.path in self._index.blobs]
        if kind == "test" and not any(map(is_test_file, files)):
            names = [m.definitions[0].name for m in grounded.mentions] + [s.symbol or "" for s in others]
            uses = (source.path for name in names[:1] for source, _ in self._index.uses(name.rpartition(".")[2]))
            files = [path for path, _ in Counter(filter(is_test_file, uses)).most_common(1)]
            clause += "".join(f" It tests this change: {step.text}" for step in others[:1])
        elif not files:
            files = [step.path for step in others[:1]] or [m.definitions[0].path for m in grounded.mentions[:1]]
        if len(files) != 1:
            raise BotError("cannot tell which file the new code belongs in", f"Name one. {listing(files)}".strip())
        return PlanStep(files[0], clause)

    def _is_new_file(self, path: str, clause: str) -> bool:
        """Whether a path is a file to create. One close to an existing name is a typo, unless it is called new."""
        names = {known.rpartition("/")[2] for known in self._index.blobs}
        is_slip = difflib.get_close_matches(path.rpartition("/")[2], names, cutoff=0.85)
        return bool(_NEW_FILE.search(clause) or (_CREATES.search(clause) and not is_slip))

    def _unnamed(self, text: str, places: Sequence[Place]) -> list[PlanStep]:
        index = self._index
        where = ground(text, index).places or places
        if not where and re.search(r"(?i)\breadme\b", text):
            where = [Place(path) for path in index.blobs if path.lower().partition(".")[0] == "readme"][:1]
        found = quoted_lines(text, index, where)
        in_code = [o for o in found if o.source.language]
        found = ([o for o in found if not o.source.language] if is_about_text(text) else in_code) or found
        holders = within([d for d in dict.fromkeys(index.at(o.source.path, o.row + 1) for o in found) if d], ())
        if holders and len(found) > 1:
            return [_changing(d, text) for d in self._finder.find(text, where, to_change=True, among=holders)]
        if found:
            paths = list(dict.fromkeys(o.source.path for o in found))
            best = (best_line(text, index, paths) or paths)[0] if paths[1:] else paths[0]
            row = next(o.row for o in found if o.source.path == best)
            return [self._pointed_at(Place(best, row + 1), text)]
        if len(where) == 1 and where[0].path in index.blobs and not index.in_file(where[0].path):
            return [self._in_text_file(where[0].path, text)]
        if not where and is_about_text(text) and (line := best_line(text, index)):
            return [self._pointed_at(Place(line[0], line[1] + 1), text)]
        return [_changing(definition, text) for definition in self._finder.find(text, where, to_change=True)]

    def _in_text_file(self, path: str, text: str) -> PlanStep:
        lines = self._index.source(path).lines
        if len(lines) <= SHORT_FILE:
            return PlanStep(path, text, None, 1, range(len(lines)) if lines else None)
        if not (line := best_line(re.sub(rf"(?i){re.escape(path)}", "", text), self._index, [path])):
            raise BotError(f"cannot tell which part of {path} is meant", f"Point at it, as in {path}:12.")
        return self._pointed_at(Place(path, line[1] + 1), text)

    def _callers(self, step: PlanStep, text: str) -> list[PlanStep]:
        name = (step.symbol or "").rpartition(".")[2]
        with_tests = re.search(r"(?i)\btests?\b|テスト", text)
        task = f"Adapt the call of `{name}` to this change: {text}"
        return [
            PlanStep(source.path, task, holder.key, holder.line + 1, is_optional=True)
            for source, row in (self._index.uses(name) if name else ())
            if (holder := source.holder(row)) and (with_tests or not is_test_file(source.path))
        ]


def _only_declares(mention: Mention, text: str) -> bool:
    """A type or an empty exception does nothing, so a request that merely names one is about code that uses it."""
    is_empty = (
        re.match(r"(?:export )?(?:type|interface) ", d.signature) or (d.kind == "class" and d.last - d.line < 2)
        for d in mention.definitions
    )
    return all(is_empty) and not re.search(
        rf"(?i)\b(?:{KINDS}|docstring|field|attribute|to `?{re.escape(mention.word)})\b", text
    )


def _likeliest(mention: Mention, places: Sequence[Place], text: str) -> Definition:
    """Of several definitions of a name, the one that the request's other words clearly point at."""
    found = located(mention, places)
    hits = ranked(gist(text).partition(" ")[2].replace(mention.word, " "), found) if found[1:] else []
    best = [hits[0].definition] if len(hits) == 1 or (len(leaders(hits)) == 1 and len(hits[0].terms) > 1) else []
    return only(mention.word, best or found)


def _subjects(grounded: Grounded) -> list[Mention]:
    """The first name that is not a mere means, and those listed with it."""
    mentions = [mention for mention in grounded.mentions if not mention.is_means]
    first = next((n for n, mention in enumerate(mentions) if mention.is_code), 0)
    if mentions and not mentions[first].is_location:  # "simplify the use of x in f" is about f
        first = next((n for n, mention in enumerate(mentions) if mention.is_location and mention.is_code), first)
    while first and mentions[first].follows_and:
        first -= 1
    last = next((n for n in range(first + 1, len(mentions)) if not mentions[n].follows_and), len(mentions))
    return mentions[first:last]
