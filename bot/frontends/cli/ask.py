"""`bot ask`. It opens no session, and so has nothing to test, write or commit with."""

from typing import Any

import click

from bot.core.errors import BotError
from bot.core.task import Task, task_id
from bot.core.text import printable
from bot.frontends.options import MODEL_SETTINGS, json_option, open_repository, places_argument, setting_options
from bot.frontends.output import Terminal, print_json
from bot.git.state import check_format
from bot.git.trees import snapshot
from bot.index.definitions import Index
from bot.model.client import Model
from bot.sources.comments import read_place
from bot.sources.requests.answer import Answerer
from bot.sources.requests.finder import Finder
from bot.sources.requests.intent import checked_request
from bot.sources.requests.roles import adviser_for


@click.command(epilog='Example: bot ask "who calls slug?"')
@click.argument("question", metavar="TEXT")
@places_argument
@json_option
@setting_options(*MODEL_SETTINGS)
def ask(question: str, places: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Answer a question about the code. It changes nothing."""
    terminal = Terminal()
    try:
        repo, settings = open_repository(flags)
        check_format(repo)
        question = checked_request(question)
        adviser = adviser_for(settings, Model(settings, progress=terminal), terminal)
        finder = Finder(Index(repo, snapshot(repo)), adviser, terminal)
        terminal.status("looking")
        task = Task(task_id(question), "", 0, None, question, question=True)
        outcome = Answerer(finder).answer(task, [read_place(repo, place) for place in places])
    except BotError as error:
        if as_json:
            print_json({"tasks": [], "error": {"message": str(error), "hint": error.hint}})
        raise
    finally:
        terminal.pause()
    if as_json:
        print_json({"tasks": [outcome.as_json()]})
    else:
        click.echo(printable(outcome.answer))
