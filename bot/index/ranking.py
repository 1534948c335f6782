"""Which definitions a request is likely about, going by its words."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bot.index.definitions import Definition
from bot.index.terms import terms_of

CLEAR_LEAD = 1.3  # a score this many times the next one wins without asking the model
TITLE_WEIGHT = 2.0
RARITY = 2  # one word that few definitions have says more than several common ones


@dataclass(frozen=True)
class Hit:
    definition: Definition
    score: float
    is_solid: bool  # it rests on more than one stray word
    terms: frozenset[str]


def ranked(text: str, definitions: Sequence[Definition], verb: str = "") -> list[Hit]:
    """Rare words count most, more so in a name or summary, and several more than one. The best comes first.

    An order's `verb` says what to do and not where, so it counts no more in a name than in code.
    """
    wanted = set(terms_of(text))
    matches = [(definition, found) for definition in definitions if (found := _matches(definition, wanted, verb))]
    spread = Counter(term for _, found in matches for term in found)
    hits = []
    for definition, found in matches:
        score = sum(weight * math.log(1 + len(definitions) / spread[term]) ** RARITY for term, weight in found.items())
        is_solid = len(found) > 1 or (max(found.values()) >= TITLE_WEIGHT and len(wanted) <= 3)
        hits.append(Hit(definition, score * math.sqrt(len(found)), is_solid, frozenset(found)))
    best: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        best.setdefault((hit.definition.path, hit.definition.qualified), hit)
    # Where a member does about as well as its class, the member is the sharper answer.
    for hit in list(best.values()):
        owner = best.get((hit.definition.path, hit.definition.owner))
        if owner and owner.definition.kind == "class" and hit.score * CLEAR_LEAD > owner.score:
            del best[hit.definition.path, hit.definition.owner]
    return list(best.values())


def leaders(hits: Sequence[Hit]) -> list[Hit]:
    """The best, and those that are too close to it for words alone to decide."""
    return [hit for hit in hits if hit.score * CLEAR_LEAD > hits[0].score]


def _matches(definition: Definition, wanted: set[str], verb: str) -> dict[str, float]:
    code = definition.terms.split()
    fields = (
        (1 / (0.75 + len(code) / 120), code),  # a long function has many words by chance
        (1.5, terms_of(definition.owner)),
        (TITLE_WEIGHT, terms_of(definition.summary)),
        (TITLE_WEIGHT + 0.5, terms_of(definition.name)),
    )
    found = {term: weight for weight, terms in fields for term in wanted.intersection(terms)}
    return found | {term: fields[0][0] for term in terms_of(verb) if term in found}
