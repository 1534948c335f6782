"""Which model plans and answers."""

from dataclasses import replace

from bot.core.deadline import NEVER, Deadline
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.model.client import Model
from bot.model.structured import Adviser


def adviser_for(settings: Settings, coder: Model, progress: Progress, deadline: Deadline = NEVER) -> Adviser:
    """The model for code, unless `plan_model` names another on the same server."""
    if not settings.plan_model:
        return Adviser(coder)
    # A repository's choice is trusted no more in this role than in the other.
    untrusted = settings.from_repository - {"model"} | (
        {"model"} if "plan_model" in settings.from_repository else set()
    )
    return Adviser(Model(replace(settings, model=settings.plan_model, from_repository=untrusted), deadline, progress))
