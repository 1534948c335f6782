"""The command line: `python -m bench.places`. It stops short of writing an edit or running a test."""

import tempfile
import tomllib
from collections import Counter
from contextlib import suppress
from pathlib import Path

import click

from bench.commits.repository import git
from bot.authors.base import Author
from bot.core.errors import BotError, Impossible
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.core.task import GoalKind, Task
from bot.engine.session import open_session
from bot.git.repo import Repo
from bot.index.definitions import Index
from bot.model.structured import Adviser
from bot.sources.requests.finder import Finder
from bot.sources.requests.intent import is_plain_question, is_prohibition
from bot.sources.requests.orders import Orders


@click.command(epilog="Example: python -m bench.places bench/places/flask.toml ../flask")
@click.argument("pairs", nargs=-1, required=True, type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--model", default="", help="The one that breaks ties.")
def main(pairs: tuple[Path, ...], model: str) -> None:
    """PAIRS are each a file of requests, and a clone of its project."""
    verdicts: Counter[str] = Counter()
    for file, origin in zip(pairs[::2], pairs[1::2], strict=True):
        with tempfile.TemporaryDirectory() as folder:
            git(origin, "clone", "--quiet", "--shared", "--no-checkout", ".", folder)
            for request in tomllib.loads(file.read_text())["request"]:
                git(Path(folder), "checkout", "--quiet", "--force", "--detach", f"{request['after']}^")
                verdict, detail = _judge(Repo(Path(folder)), request["text"], request["targets"], model)
                verdicts[verdict] += 1
                click.echo(f"{verdict}: {request['text']} | {detail}")
    click.echo(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))


def _judge(repo: Repo, text: str, targets: list[str], model: str) -> tuple[str, str]:
    if is_plain_question(text) or is_prohibition(text):
        return "no order", ""
    with open_session(repo, Settings(model=model), Progress(), "bench") as session:
        index = Index(repo, repo.tree("HEAD"))
        try:
            finder = Finder(index, Adviser(session.model), Progress())
            authors = Orders(session, finder).authors(Task("", "", 0, None, text), ())
        except BotError as error:
            return "asked back", f"{error}. {error.hint}"[:200]
        found = [place for author in authors for place in _places(author, index)]
    is_right = found and all(any(_is_at(place, target) for target in targets) for place in found)
    return "right" if is_right else "wrong", f"{found}, for {targets}"


def _places(author: Author, index: Index) -> list[tuple[str, str]]:
    """The functions that the model is to edit. An exact operation is judged by the first file that it is about."""
    task = author.task
    if task.goal is not GoalKind.EXACT:
        with suppress(Impossible):
            edits = author.outline(index.tree).edits
            return [
                (edit.path, edit.probes[0] if len(edit.probes) == 1 and edits[1:] else task.symbol or "")
                for edit in edits
            ]
    return [(task.path, "" if task.goal is GoalKind.EXACT else task.symbol or "")]


def _is_at(place: tuple[str, str], target: str) -> bool:
    path, _, symbol = target.partition("::")
    return place[0] == path and (not place[1] or not symbol or f".{place[1]}".endswith(f".{symbol}"))


if __name__ == "__main__":
    main()
