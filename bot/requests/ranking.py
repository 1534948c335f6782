"""Which definitions a request is likely about, going by its words."""

import math
from collections import Counter
from collections.abc import Sequence

from bot.requests.index import Definition
from bot.requests.terms import terms_of

CLEAR_LEAD = 1.3  # a score this many times the next one needs no second opinion


def ranked(text: str, definitions: Sequence[Definition]) -> list[tuple[float, Definition]]:
    """Rare words count most, and more in a name or summary than in the code. The best comes first."""
    wanted = set(terms_of(text))
    matches = [(definition, found) for definition in definitions if (found := _matches(definition, wanted))]
    spread = Counter(term for _, found in matches for term in found)
    scores = [
        (sum(weight * math.log(1 + len(definitions) / spread[term]) for term, weight in found.items()), definition)
        for definition, found in matches
    ]
    best: dict[tuple[str, str], tuple[float, Definition]] = {}
    for score, definition in sorted(scores, key=lambda entry: -entry[0]):
        best.setdefault((definition.path, definition.qualified), (score, definition))
    return list(best.values())


def clear_winner(scores: Sequence[tuple[float, Definition]]) -> Definition | None:
    return scores[0][1] if len(scores) == 1 or (scores and scores[0][0] >= CLEAR_LEAD * scores[1][0]) else None


def _matches(definition: Definition, wanted: set[str]) -> dict[str, float]:
    code = definition.terms.split()
    fields = (
        (1 / (0.75 + len(code) / 120), code),  # a long function has many words by chance
        (1.5, terms_of(definition.owner)),
        (2.0, terms_of(definition.summary)),
        (2.5, terms_of(definition.name)),
    )
    return {term: weight for weight, terms in fields for term in wanted.intersection(terms)}
