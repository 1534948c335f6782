"""Makes one step for each place of a request that says "all" or "everywhere"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.authors.steps import PlanStep
from bot.core.errors import BotError
from bot.core.paths import is_below, is_test_file
from bot.core.task import GoalKind, Place, Task
from bot.index.definitions import Definition, Index
from bot.sources.goals import with_goal
from bot.sources.requests.grounding import ground, no_such_file
from bot.sources.requests.passages import quoted_lines

_PLACES = r"(?: (?:in|of|under|inside) (?:the )?(?:class )?(?P<where>`[^`]+`|\S*\w/?))?"
_EACH = re.compile(
    r"(?i)\b(?:(?:all(?: of)?|every|each)(?: the)? (?:(?P<public>public) |\w+ )?(?P<kind>function|method|class)(?:e?s)?"
    r"|the (?:(?P<open>public) )?(?P<kinds>function|method|class)e?s(?= (?:in|of) ))\b(?: that (?:lacks?|ha"
    rf"(?:s|ve) no) \w+)?{_PLACES}"
)
_EVERYWHERE = re.compile(rf"(?i),? ?\b(?:everywhere|throughout|(?:in|across) all (?:the )?(?:files|places))\b{_PLACES}")
_IN_FILE = re.compile(r"(?i)(?<=ocstrings|ype hints|notations) (?:to|in|for) (?P<where>\S+\.\w+|\S+/)(?=\W*$)")


def each_place(text: str, places: Sequence[Place], index: Index) -> list[PlanStep] | None:
    """None if the request is about one place."""
    each = _EACH.search(text)
    if any(place.line for place in places) or not (match := each or _EVERYWHERE.search(text) or _IN_FILE.search(text)):
        return None
    own = text[: match.start()] + "this" * bool(each) + text[match.end() :]
    grounded = ground(f"in {match['where']}" if match["where"] else text, index)
    if grounded.absent:
        raise no_such_file(grounded.absent[0], index)
    folder = (match["where"] or "\0").strip("`/")
    paths = [place.path for place in grounded.places or places] + [folder] * any(
        p.startswith(f"{folder}/") for p in index.blobs
    )
    owners = {d.qualified for m in grounded.mentions for d in m.definitions if d.kind == "class" and match["where"]}
    if match["where"] and not (paths or owners):
        raise BotError(f"`{match['where']}` is no file, folder or class", "Name the place of all that is to change.")
    goal = with_goal(Task("", "a", 0, None, own)).goal
    if not each and goal not in (GoalKind.DOCUMENT, GoalKind.ANNOTATE):
        return _occurring(own, [Place(path) for path in paths], index)
    kind = (each["kind"] or each["kinds"]).lower() if each else "function"
    is_public = bool(each and (each["public"] or each["open"]))
    found = [
        d
        for d in index.definitions
        if is_below(d.path, paths) and (paths or not is_test_file(d.path)) and (not owners or d.owner in owners)
        if d.kind == ("class" if kind == "class" else "function") and (kind != "method" or d.owner)
        if not (is_public and d.name.startswith(("_", "#"))) and _lacks(d, goal, own, index)
    ]
    return [PlanStep(d.path, own, d.key, d.line) for d in found]


def _lacks(definition: Definition, goal: GoalKind, text: str, index: Index) -> bool:
    source = index.source(definition.path)
    symbol = source.symbols[definition.key]
    if symbol.parent and source.symbols[symbol.parent].kind == "function":
        return False
    if goal is GoalKind.DOCUMENT and re.match(r"(?i)\W*(?:add|write|document)\b", text):
        return not definition.summary
    if goal is GoalKind.ANNOTATE:
        return not (symbol.body and symbol.body.parent and symbol.body.parent.child_by_field_name("return_type"))
    return True


def _occurring(text: str, places: Sequence[Place], index: Index) -> list[PlanStep]:
    """Wherever what the request quotes stands, other than in a definition of it or an import."""
    steps: dict[object, PlanStep] = {}
    for found in quoted_lines(text, index, places):
        source, row = found.source, found.row
        holder = source.holder(row)
        if row not in source.import_rows and not (holder and source.text[found.start : found.end] == holder.name):
            step = PlanStep(source.path, text, None, row + 1, range(row, row + 1))
            steps.setdefault(
                (source.path, holder.key if holder else row), replace(step, key=holder.key) if holder else step
            )
    if not steps:
        raise BotError("cannot tell what to look for everywhere", "Quote the text, or write `all functions in FILE`.")
    return list(steps.values())
