"""Agreement between samples. A model is seldom wrong twice in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.verify.behaviour import Behaviour

LEAD = 2


@dataclass(frozen=True)
class Tally:
    leader: int  # the index of the earliest sample with the most support
    doubt: str  # why that is not enough; empty if it is


def count_votes(samples: Sequence[Behaviour]) -> Tally:
    """The samples that behave alike must lead by two over any that change the behaviour in another way."""
    disputes = [[None if one is other else one.disagreement(other) for other in samples] for one in samples]
    support = [row.count(None) for row in disputes]
    leader = support.index(max(support))
    rivals = [(support[index], dispute) for index, dispute in enumerate(disputes[leader]) if dispute]
    strength, dispute = max(rivals, key=lambda rival: rival[0], default=(0, "only one changes the behaviour"))
    return Tally(leader, "" if support[leader] - strength >= LEAD else dispute)
