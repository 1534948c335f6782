"""What the bot would use in a repository: the model and the test commands."""

from dataclasses import dataclass

from bot.core.deadline import Deadline
from bot.core.errors import BotError
from bot.core.settings import Settings
from bot.core.text import listing
from bot.frontends.doctor.setup import suites_of
from bot.git.repo import Repo
from bot.model.client import Model
from bot.model.embedded.choice import NotPrepared
from bot.verify.project import Project

SECONDS = 120  # with a time budget, nothing is downloaded


@dataclass(frozen=True)
class SetupStep:
    """What `bot init` found or did about one topic."""

    topic: str
    text: str
    hint: str = ""  # what is left for the user to do


def find_model(settings: Settings, *, insist: bool) -> SetupStep:
    try:
        info = Model(settings, Deadline.after(SECONDS)).info
    except BotError as error:
        if insist and not isinstance(error, NotPrepared):
            raise
        return SetupStep("model", str(error), error.hint)
    return SetupStep("model", f"{info.name} at {info.place}")


def find_tests(repo: Repo, settings: Settings) -> SetupStep:
    if settings.test_cmd:
        return SetupStep("tests", settings.test_cmd)
    try:
        suites = suites_of(Project(repo, settings))
    except BotError as error:
        return SetupStep("tests", str(error), error.hint)
    if not suites:
        return SetupStep(
            "tests", "none found, and without tests nothing is committed", "Run `bot init --test-cmd COMMAND`."
        )
    commands = {suite.command + (f" in {suite.folder}" if suite.folder else "") for suite in suites}
    return SetupStep("tests", listing(sorted(commands), 5).replace(f"{repo.root}/", ""))
