"""A second opinion on edits that no test asked for.

A suite that was green before cannot tell whether a task was done. But a model is seldom wrong twice in the same
way, so such an edit waits until the samples that behave as it does lead any others by two.
"""

import re
from dataclasses import dataclass

from bot.config import Settings
from bot.edit.change import Change, is_same_code
from bot.verify.behaviour import Behaviour
from bot.verify.judge import Judge, Verdict

LEAD = 2
_KEEPS_BEHAVIOUR = re.compile(
    r"\b(?:refactor|simplif|clean ?up|tidy|readab|faster|speed|optimi[sz]|type ?hints?|annotat|comprehension|f-string)",
    re.IGNORECASE,
)
# These may ask for an edit that no call can show, so the same code twice is enough for them.
_MAY_KEEP_BEHAVIOUR = re.compile(
    r"\b(?:use|renam|extract|inlin|replac|rewrit|move|cach|memoi|constant|log|print|warn|unused|dead|duplicat|loop"
    r"|variable|early|helper|close)",
    re.IGNORECASE,
)


@dataclass
class Camp:
    """Samples that agree. The first stands for them all."""

    verdict: Verdict
    votes: int = 1

    @property
    def change(self) -> Change:
        return self.verdict.changes[0]


class Opinions:
    def __init__(self, judge: Judge, settings: Settings) -> None:
        self._judge = judge
        self._enabled = settings.second_opinion and settings.attempts > 1 and settings.require == "exercised"

    def wanted(self, verdict: Verdict) -> bool:
        change = verdict.changes[0]
        if not self._enabled or len(verdict.edits) > 1 or change.docs_only or not change.model:
            return False
        return not (_KEEPS_BEHAVIOUR.search(change.task.text) and Behaviour(self._judge, verdict).is_as_before(change))

    def difference(self, verdict: Verdict, earlier: Change) -> str | None:
        """Why the verdict's change does not confirm an earlier one, if it does not."""
        behaviour, change = Behaviour(self._judge, verdict), verdict.changes[0]
        is_same = is_same_code(change, earlier)
        if not behaviour.can_compare(earlier, change):
            return None if is_same else "their code differs, and their behaviour cannot be compared"
        if difference := behaviour.difference(earlier, change):
            return difference
        # Two edits that both leave the behaviour as it was agree, and neither has done the task.
        if behaviour.is_as_before(earlier) and not (is_same and _MAY_KEEP_BEHAVIOUR.search(change.task.text)):
            return "on every call that was tried, it behaves as the old code did"
        return None

    def dissent(self, verdict: Verdict, camp: Camp, camps: list[Camp]) -> str | None:
        """Where a camp parts from another that also changes the behaviour, and is too strong to overrule."""
        behaviour = Behaviour(self._judge, verdict)
        close = (other.change for other in camps if other is not camp and camp.votes - other.votes < LEAD)
        rivals = (change for change in close if not behaviour.is_as_before(change))
        return next(filter(None, (behaviour.difference(camp.change, rival) for rival in rivals)), None)
