"""Finds the code that a request is about when it names none: by memory, by its words, and last by the model."""

import re
from collections.abc import Sequence

from bot.core.errors import Rejected
from bot.core.paths import is_test_file
from bot.core.progress import Progress
from bot.core.task import Place
from bot.core.text import one_line
from bot.index.definitions import Definition, Index
from bot.index.ranking import leaders, ranked
from bot.model.structured import Adviser, object_schema
from bot.sources.requests.explore import Explorer
from bot.sources.requests.grounding import Ungrounded, labels, within
from bot.sources.requests.intent import VERBS, gist
from bot.sources.requests.memory import goes_on, recall
from bot.sources.requests.tools import MAX_HITS, ToolResult

MAX_PICKS = 4


class Finder:
    def __init__(self, index: Index, adviser: Adviser, progress: Progress) -> None:
        self.index = index
        self.adviser = adviser
        self._progress = progress

    @property
    def model_is_small(self) -> bool:
        return not self.adviser.model.profile.can_plan

    def remembered(self, text: str, places: Sequence[Place]) -> Definition | None:
        """The target of the last change, for a request that goes on from it."""
        recent = [recollection.definition for recollection in recall(self.index)] if goes_on(text) else []
        return next((definition for definition in recent if within([definition], places)), None)

    def candidates(self, places: Sequence[Place]) -> list[Definition]:
        """Tests are candidates only where a place names them."""
        names_tests = any(is_test_file(place.path) or is_test_file(f"{place.path}/") for place in places)
        return [d for d in within(self.index.definitions, places) if names_tests or not is_test_file(d.path)]

    def explore(self, text: str) -> list[ToolResult]:
        return Explorer(self.adviser, self.index, self._progress).explore(text, until_hit=self.model_is_small)

    def find(
        self, text: str, places: Sequence[Place], *, to_change: bool = False, among: Sequence[Definition] = ()
    ) -> list[Definition]:
        """One definition or, from a model that can plan, all that must change. It is `among` some, if any are given."""
        if last := self.remembered(text, places):
            return [last]
        candidates = list(among) or self.candidates(places)
        if len(candidates) == 1 and (places or among):
            return candidates
        verb = re.match(rf"(?i)(?:{VERBS}) ", gist(text)) if to_change else None
        hits = ranked(gist(text), candidates, verb[0] if verb else "")
        solid = [hit for hit in hits if hit.is_solid or among or not to_change]
        if len(leaders(solid)) == 1:
            return [solid[0].definition]
        # A small model picks worse than the ranking does, so it only breaks ties.
        short = [hit.definition for hit in (leaders(solid) if solid and self.model_is_small else solid)[:MAX_HITS]]
        if not short and candidates and not (hits and self.model_is_small):
            short = self._explored(text, candidates)
        if not short:
            nearest = [hit.definition for hit in hits[:3]] or (candidates[:MAX_HITS] if places or among else [])
            hint = f"Name a function or class, such as {labels(nearest)}." if nearest else "Name a function or class."
            raise Ungrounded("cannot tell which code the request is about", hint, nearest)
        return (
            self._pick(text, short, MAX_PICKS if to_change and not self.model_is_small else 1) if short[1:] else short
        )

    def _explored(self, text: str, candidates: list[Definition]) -> list[Definition]:
        results = self.explore(text)[::-1]
        read = [result.read.definition for result in results if result.read and result.read.definition]
        found = read or [hit for result in results for hit in result.hits]
        return [definition for definition in dict.fromkeys(found) if definition in candidates][:MAX_HITS]

    def _pick(self, text: str, short: list[Definition], most: int) -> list[Definition]:
        self._progress.status("choosing the target")
        is_unique = len({definition.qualified for definition in short}) == len(short)
        options = {d.qualified if is_unique else f"{d.path}:{d.qualified}": d for d in short}
        menu = "\n".join(f"- {name}: {d.summary or one_line(d.signature, 80)}" for name, d in options.items())
        recent = "".join(f"Earlier, {recollection.sentence}\n" for recollection in recall(self.index))
        choice: dict[str, object] = {"enum": list(options)}
        if most == 1:
            question, schema = 'Which one is the request about? Reply in JSON, with the key "name".', choice
        else:
            question = 'Which must change? Reply in JSON, with as few as will do in a list under the key "name".'
            schema = {"type": "array", "items": choice, "minItems": 1, "maxItems": most}
        try:
            prompt = f"{recent}Code:\n{menu}\n\nRequest: {text}\n\n{question}"
            picked = self.adviser.structured(prompt, object_schema(name=schema), 40 * most)["name"]
        except Rejected as error:
            message = f"the model named no target that exists: {error}"
            raise Ungrounded(message, f"Name one yourself. The nearest are {labels(short)}.") from error
        return [options[name] for name in dict.fromkeys([picked] if most == 1 else picked)]
