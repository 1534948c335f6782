"""How a model is best asked."""

from dataclasses import dataclass

from bot.core.settings import Settings
from bot.model.server import ModelInfo

SMALL_MODEL = 6.5  # billions of parameters; "7B" models start at 6.7


@dataclass(frozen=True)
class ModelProfile:
    asks_for_diffs: bool
    prefills: bool  # the bot writes the start of each reply
    steers_retries: bool  # later attempts differ by their prefill, and keep the prompt short and the same
    reply_room: int  # times the usual room for new code. A small model that writes at length has lost its way.
    can_plan: bool  # it chooses among targets better than a ranking by words does

    @classmethod
    def of(cls, info: ModelInfo, settings: Settings) -> "ModelProfile":
        is_small = info.billions is not None and info.billions < SMALL_MODEL
        diffs = settings.edit_format == "diff" or (settings.edit_format == "auto" and not is_small)
        return cls(
            diffs, prefills=True, steers_retries=is_small, reply_room=1 if is_small else 5, can_plan=not is_small
        )
