"""How a model is best asked: first from its size, then from what its replies show."""

from dataclasses import dataclass, replace

from bot.core.settings import Settings
from bot.model.reasoning import Transcript
from bot.model.server import ModelInfo, Request

SMALL_MODEL = 6.5  # billions of parameters; "7B" models start at 6.7


@dataclass(frozen=True)
class ModelProfile:
    asks_for_diffs: bool
    prefills: bool  # the bot writes the start of each reply, which also keeps most models from reasoning
    steers_retries: bool  # later attempts differ by their prefill, and keep the prompt short and the same
    reply_room: int  # times the usual room for new code. A small model that writes at length has lost its way.
    can_plan: bool  # it chooses among targets better than a ranking by words does
    thinks: bool  # it is asked to reason
    reasoning_room: int  # tokens, besides those of the answer
    reasons: bool = False  # it has been seen to, whether asked or not
    # Whether prose at the start of a reply is known to be the answer. A chat template may differ for a prefill.
    answers_at_once: bool = False
    continues_at_once: bool = False

    @classmethod
    def of(cls, info: ModelInfo, settings: Settings) -> "ModelProfile":
        is_small = info.billions is not None and info.billions < SMALL_MODEL
        return cls(
            asks_for_diffs=settings.edit_format == "diff" or (settings.edit_format == "auto" and not is_small),
            prefills=not settings.think,
            steers_retries=is_small and not settings.think,
            reply_room=1 if is_small else 5,
            can_plan=not is_small,
            thinks=settings.think,
            reasoning_room=settings.reasoning_tokens,
        )

    def replies_at_once(self, request: Request) -> bool:
        return self.answers_at_once or (bool(request.prefill) and self.continues_at_once)

    def having_seen(self, request: Request, transcript: Transcript, *, is_whole: bool) -> "ModelProfile":
        if transcript.reasoning or transcript.is_reasoning:
            # Reasoning that has once used up its room is not asked for again.
            thinks = self.thinks and not transcript.is_reasoning
            return replace(self, thinks=thinks, reasons=True, answers_at_once=False, continues_at_once=False)
        if self.reasons or not is_whole or not transcript.is_in_doubt or request.schema:
            return self
        return replace(self, continues_at_once=True, answers_at_once=not request.prefill)
