"""What a function did on some calls, before an edit and after it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.core.task import Clues, Value

MOST_SHOWN = 5
_BROKEN = ("NameError", "UnboundLocalError", "ReferenceError")
_EMPTY = re.compile(r"''|\"\"|\w*\(?(?:\[\]|\{\})\)?|\(\)")


@dataclass(frozen=True)
class Call:
    """One call of a function, as a driver recorded it. Every value is text."""

    function: str
    arguments: Sequence[str]
    state: Mapping[str, str]  # of each parameter, and of each attribute of one, such as `self.items`
    place: str  # identifies the call if its state differs from run to run, as with a random salt
    test: str = ""  # the one that led to it, if the driver knows
    is_varied: bool = False  # no test made it
    setting: Sequence[str] = ()  # the attributes that were varied
    new: Sequence[str] = ()  # the part of `state` that the old code has no parameter for
    returned: str = ""
    raised: str = ""
    message: str = ""  # only if the code meant to raise
    effects: Sequence[str] = ()  # what it changed in its state, and what it printed

    def key(self, *, with_new: bool = True) -> str:
        return ascii(
            [self.function, sorted(part for part in self.state.items() if with_new or part[0] not in self.new)]
        )

    @property
    def crashed(self) -> bool:
        return bool(self.raised and not self.message)

    def outcome(self, *, exact: bool = True) -> object:
        """What calls are compared by. Unless `exact`, an error's message is ignored, and all crashes are alike."""
        if exact or not self.raised:
            return self.returned, self.raised, self.message, list(self.effects)
        return not self.crashed and (self.raised, list(self.effects))

    def __str__(self) -> str:
        # Copying an object can change its private attributes, as it does with Django's models.
        shown = [part for part in self.setting if "._" not in part.partition("=")[0]] or self.setting
        setting = f" with {', '.join(map(_short, shown[:2]))}" if shown else ""
        return f"{self.function}({', '.join(map(_short, self.arguments))}){setting}"

    def told(self, other: "Call | None" = None, *, past: bool = False) -> str:
        """What it did, with the detail that it takes to tell it from another call."""
        raises, returns, leaves = ("raised", "returned", "left") if past else ("raises", "returns", "leaves")
        message = f"({_short(self.message)})" if other and self.raised == other.raised and self.message else ""
        effects = [_short(effect) for effect in self.effects if not other or effect not in other.effects]
        result = f"{raises} {self.raised}{message}" if self.raised else f"{returns} {_short(self.returned)}"
        return result + (f" and {leaves} {', '.join(effects[:2])}" if effects else "")


def _short(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:50]}...{text[-27:]}"


def is_value(described: str, value: Value) -> bool:
    """Whether a driver's text stands for a value that a task names."""
    if isinstance(value, str):
        return described[1:-1] == value if value else bool(_EMPTY.fullmatch(described))
    if value is None or isinstance(value, bool):
        return described.lower() in (("none", "null", "undefined") if value is None else (str(value).lower(),))
    return described == f"{value:.10g}" or (value == -1 and bool(re.match(r"-\d", described)))


@dataclass(frozen=True)
class Pair:
    before: Call | None  # None if the function is new
    after: Call

    @property
    def differs(self) -> bool:
        both_crash = self.before and self.before.crashed and self.after.crashed
        return not self.before or (not both_crash and self.before.outcome() != self.after.outcome())

    @property
    def is_reworded(self) -> bool:
        """Whether the call raises as it did, at most with another message."""
        return bool(self.before and self.before.outcome(exact=False) == self.after.outcome(exact=False))

    def __str__(self) -> str:
        before = self.before.told(self.after, past=True) if self.before else "did not exist"
        return f"{self.after}: {before}, now {self.after.told(self.before)}"


@dataclass(frozen=True)
class Behaviour:
    """The calls that were observed with one edit, each beside the same call of the old code."""

    pairs: Mapping[str, Pair]
    clues: Clues

    @cached_property
    def changed(self) -> list[Pair]:
        return [pair for pair in self.pairs.values() if pair.differs]

    @cached_property
    def adds_parameter(self) -> bool:
        return any(pair.before and pair.after.new for pair in self.pairs.values())

    @property
    def changed_default(self) -> Pair | None:
        """A call that leaves a new parameter out and still changes, although the task names no default for it."""
        is_plain = self.adds_parameter and not self.clues.values and not self.clues.last_part
        return next((pair for pair in self.changed if is_plain and not pair.after.new), None)

    @property
    def broken(self) -> Pair | None:
        """A call that now meets a name which does not exist."""
        return next((pair for pair in self.changed if pair.after.raised in _BROKEN), None)

    @property
    def crashes_on_empty(self) -> Pair | None:
        """A call that worked and now crashes, on an empty list or string, or on a None that the task speaks of."""

        def has_empty(call: Call) -> bool:
            if None in self.clues.values and re.search(r"\b(?:None|null|undefined)\b", " ".join(call.state.values())):
                return True
            return bool({"[]", "''", '""'} & {*call.arguments, *(part.partition("=")[2] for part in call.setting)})

        worked = (pair for pair in self.changed if pair.before and not pair.before.raised and not pair.after.new)
        return next(
            (p for p in worked if p.after.crashed and has_empty(p.after) and not self.is_ordered(p.after)), None
        )

    def is_ordered(self, call: Call) -> bool:
        """Whether a call returns or raises what the task says to."""
        if call.raised:
            return call.raised in self.clues.raises or bool(
                call.message and {"Error", "Exception"} & {*self.clues.raises}
            )
        return any(is_value(call.returned, result) for result in self.clues.results)

    @cached_property
    def wanted(self) -> list[Pair]:
        """The changed calls that may be what the task asks for. Where it says what to give, only those that do."""
        changed = [pair for pair in self.changed if self.clues.is_about_wording or not pair.is_reworded]
        if self.adds_parameter:
            changed = [pair for pair in changed if pair.after.new]
        if self.clues.results or self.clues.raises:
            return [pair for pair in changed if self.is_ordered(pair.after)]
        return [pair for pair in changed if not pair.after.crashed]

    def disagreement(self, other: "Behaviour") -> str | None:
        """A call on which two edits part."""
        shared = [(pair, other.pairs[key].after) for key, pair in self.pairs.items() if key in other.pairs]
        exact = self.clues.is_about_wording
        for pair, theirs in shared:
            if pair.after.outcome(exact=exact) != theirs.outcome(exact=exact):
                return f"{pair.after} {pair.after.told(theirs)}, but in another sample {theirs.told(pair.after)}"
        return None if any(pair in self.wanted for pair, _ in shared) else "they change different calls"

    def does_more_than(self, other: "Behaviour") -> bool:
        """Whether this edit changes every call that another does, and further ones."""
        ours, theirs = ({key for key, pair in edit.pairs.items() if pair in edit.wanted} for edit in (self, other))
        return ours & set(other.pairs) > theirs & set(self.pairs)

    def summary(self) -> tuple[str, ...]:
        """A few changed calls, the most telling first, and no two with the same outcomes."""

        def rank(pair: Pair) -> tuple[bool, bool, int]:
            texts = [*pair.after.arguments, *(part.partition("=")[2] for part in pair.after.setting)]
            is_named = any(is_value(text, value) for text in texts for value in self.clues.values)
            return pair not in self.wanted, pair.after.is_varied and not is_named, len(str(pair.after))

        distinct: dict[str, str] = {}
        for pair in sorted(self.changed, key=rank):
            distinct.setdefault(str(pair).removeprefix(str(pair.after)), str(pair))
        return tuple(distinct.values())[:MOST_SHOWN]


def paired(old: Sequence[Call], again: Sequence[Call], new: Sequence[Call], *, is_new: bool) -> dict[str, Pair]:
    """Matches the calls of the old and the new code. Those that two runs of the old code differ on are left out."""
    if is_new:
        return {call.key(): Pair(None, call) for call in reversed(new)}
    repeated = {call.key() for call in again}

    def by_key(calls: Sequence[Call], known: Collection[str]) -> dict[str, Call]:
        return {(call.key() if call.key() in known else call.place): call for call in reversed(calls)}

    first = by_key(old, repeated)
    second = by_key(again, first)
    steady = {key: call for key, call in first.items() if key in second and second[key].outcome() == call.outcome()}
    pairs: dict[str, Pair] = {}
    for call in new:
        plain = call.key(with_new=False)
        before = steady.get(plain if plain in first else call.place)
        if before and before.raised != "Timeout":
            pairs.setdefault(call.key() if plain in first else f"{call.function} {call.place}", Pair(before, call))
    return pairs
