"""Agreement between samples. A model is seldom wrong twice in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.verify.behaviour import Behaviour

LEAD = 2
LEAD_FOR_SEVERAL_PARTS = 3  # samples often agree by leaving out the same part


@dataclass(frozen=True)
class Tally:
    leader: int  # the index of the earliest sample with the most support
    doubt: str  # why that is not enough; empty if it is


def count_votes(samples: Sequence[Behaviour], *, has_parts: bool = False) -> Tally:
    """The samples that behave alike must have a lead over any that change the behaviour in another way."""
    disputes = [[None if one is other else one.disagreement(other) for other in samples] for one in samples]
    support = [row.count(None) for row in disputes]
    leader = support.index(max(support))
    rivals = [(support[index], dispute) for index, dispute in enumerate(disputes[leader]) if dispute]
    lead = LEAD_FOR_SEVERAL_PARTS if has_parts else LEAD
    for sample, dispute in zip(samples, disputes[leader], strict=True):
        if has_parts and dispute and sample.does_more_than(samples[leader]):  # it may have the part that they lack
            return Tally(leader, dispute)
    alone = "only one changes the behaviour" if len(samples) == 1 else f"a task with several parts needs {lead}"
    strength, dispute = max(rivals, key=lambda rival: rival[0], default=(0, alone))
    return Tally(leader, "" if support[leader] - strength >= lead else dispute)
