"""What the bot would use in a repository: the model and the test commands."""

from dataclasses import dataclass

from bot.config import Settings
from bot.deadline import Deadline
from bot.doctor.setup import suites_of
from bot.errors import BotError
from bot.git.repo import Repo
from bot.model.client import Model
from bot.model.embedded.choice import NotPrepared
from bot.text import listing
from bot.verify.project import Project

SECONDS = 120  # with a time budget, nothing is downloaded


@dataclass(frozen=True)
class Step:
    """What `bot init` found or did about one topic."""

    topic: str
    text: str
    hint: str = ""  # what is left for the user to do


def find_model(settings: Settings, *, insist: bool) -> Step:
    try:
        info = Model(settings, Deadline.after(SECONDS)).info
    except BotError as error:
        if insist and not isinstance(error, NotPrepared):
            raise
        return Step("model", str(error), error.hint)
    return Step("model", f"{info.name} at {info.place}")


def find_tests(repo: Repo, settings: Settings) -> Step:
    if settings.test_cmd:
        return Step("tests", settings.test_cmd)
    try:
        suites = suites_of(Project(repo, settings))
    except BotError as error:
        return Step("tests", str(error), error.hint)
    if not suites:
        return Step("tests", "none found, and without tests nothing is committed", "Run `bot init --test-cmd COMMAND`.")
    commands = {suite.command + (f" in {suite.folder}" if suite.folder else "") for suite in suites}
    return Step("tests", listing(sorted(commands), 5).replace(f"{repo.root}/", ""))
