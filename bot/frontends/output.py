"""Terminal and JSON output. Results go to stdout, progress to stderr, and words carry the meaning."""

import json
import os
import shutil
import sys
import textwrap
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from bot.core.errors import BotError
from bot.core.outcome import Outcome, tally
from bot.core.progress import Progress
from bot.core.task import GoalKind, Task
from bot.core.text import indentation, one_line, printable

if TYPE_CHECKING:
    from rich.status import Status

LONGEST_SILENCE = 20  # seconds
_COLOURS = {"committed": "green", "applied": "green", "answered": "green", "held": "yellow", "failed": "red"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def styled(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    """click drops the styles where the output is no terminal."""
    text = printable(text)
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=bold or None)


def wrapped(text: str, *, err: bool = False) -> str:
    """In a terminal, long lines break between words and keep their indentation. Piped, they stay whole."""
    if not (sys.stderr if err else sys.stdout).isatty():
        return text
    wrapper = textwrap.TextWrapper(shutil.get_terminal_size().columns, break_long_words=False, break_on_hyphens=False)
    lines = []
    for line in text.split("\n"):
        wrapper.subsequent_indent = indentation(line) or "  "
        lines.append(wrapper.fill(line))
    return "\n".join(lines)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def print_diff(diff: str, *, err: bool = False) -> None:
    for line in printable(diff).removesuffix("\n").split("\n") if diff else ():
        if not line.startswith(("diff --git ", "index ")):
            is_header = line.startswith(("--- ", "+++ "))
            click.echo(styled(line, None if is_header else _DIFF_COLOURS.get(line[:1]), bold=is_header), err=err)


def place_of(task: Task) -> str:
    where = f"{task.path}:{task.line}" if task.line else task.path
    return one_line(" ".join(filter(None, (where, task.symbol))) or task.text, 200)


def verdict_line(outcome: Outcome) -> str:
    details = ", ".join(filter(None, (outcome.commit and outcome.commit[:7], outcome.evidence)))
    status = styled(f"{outcome.verdict:<9}", _COLOURS.get(outcome.status), bold=True)
    return f"{status} {outcome.task.id} {place_of(outcome.task)}" + (f" ({details})" if details else "")


def print_outcome(outcome: Outcome) -> None:
    click.echo(verdict_line(outcome))
    if outcome.task.goal is GoalKind.CLEAR:
        click.echo(wrapped(f"  {one_line(': '.join(outcome.task.text.splitlines()[:2]), 200)}"))
    if outcome.reason:
        click.echo(wrapped(f"  {one_line(outcome.reason, 1000)}"))
    for call in outcome.calls:
        click.echo(wrapped(f"  {one_line(call, 400)}"))
    if outcome.answer:
        click.echo(printable(outcome.answer))
    print_diff(outcome.diff)


class Terminal(Progress):
    """A live line in a terminal. Piped, it prints a line for each failed attempt, and after a long silence."""

    def __init__(self, *, as_json: bool = False) -> None:
        self.outcomes: list[Outcome] = []
        self.extra: dict[str, Any] = {}  # further keys for the JSON object
        self.reviewed_diff = ""  # it is on the screen already
        self._as_json = as_json
        self._is_partial = False
        self._task = self._attempt = ""
        self._live: Status | None = None
        self._last_line = time.monotonic()

    def begin(self, task: Task) -> None:
        self._task, self._attempt = one_line(task.symbol or place_of(task), 32), ""

    def attempt(self, number: int, most: int) -> None:
        self._attempt = f", attempt {number}/{most}"

    def rejected(self, reason: str) -> None:
        self.note(f"{self._task}{self._attempt}: {one_line(reason, 200)}")

    def status(self, text: str) -> None:
        text = printable(f"{self._task}{self._attempt}: {text}".removeprefix(": "))
        if not sys.stderr.isatty():
            if time.monotonic() - self._last_line > LONGEST_SILENCE:
                self.note(text)
            return
        from rich.console import Console
        from rich.text import Text

        line = Text(text, no_wrap=True)
        if not self._live:
            self._live = Console(stderr=True).status(line, refresh_per_second=4)
            self._live.start()
        self._live.update(line)

    def pause(self) -> None:
        """Clears the live line, so that something else can be printed."""
        if self._live:
            self._live.stop()
            self._live = None

    def note(self, text: str) -> None:
        self.pause()
        click.echo(wrapped(printable(text), err=True), err=True)
        self._last_line = time.monotonic()

    def choose(self, question: str, options: Sequence[str]) -> int | None:
        if self._as_json or not (sys.stdin.isatty() and sys.stderr.isatty()):
            return None
        self.note("\n".join([question, *(f"  {number}. {option}" for number, option in enumerate(options, 1))]))
        number: int = click.prompt("Which one (0 for none)", type=click.IntRange(0, len(options)), err=True)
        return number - 1 if number else None

    def left(self, tasks: Sequence[Task]) -> None:
        self.extra.setdefault("left", []).extend(task.as_json() for task in tasks)
        self._is_partial = self._is_partial or bool(tasks)

    def finished(self, outcome: Outcome) -> None:
        self.pause()
        self.outcomes.append(outcome)
        self._task = self._attempt = ""
        self._last_line = time.monotonic()
        if not self._as_json:
            is_on_screen = outcome.diff == self.reviewed_diff and sys.stdout.isatty() and sys.stderr.isatty()
            print_outcome(replace(outcome, diff="") if is_on_screen else outcome)

    @property
    def exit_code(self) -> int:
        return int(self._is_partial or any(outcome.status in ("held", "failed") for outcome in self.outcomes))


@contextmanager
def reporting(*, as_json: bool) -> Iterator[Terminal]:
    """Ends with the summary or the JSON object, also when an error ends the run."""
    terminal = Terminal(as_json=as_json)
    try:
        yield terminal
    except BotError as error:
        terminal.extra["error"] = {"message": str(error), "hint": error.hint}
        raise
    finally:
        terminal.pause()
        if as_json:
            print_json({"tasks": [outcome.as_json() for outcome in terminal.outcomes], **terminal.extra})
        elif terminal.outcomes:
            click.echo(wrapped(summary(terminal.outcomes)))


def summary(outcomes: Sequence[Outcome]) -> str:
    line = tally(outcomes)
    if seconds := round(sum(outcome.seconds for outcome in outcomes)):
        line += f" in {seconds} s"
    latest = {outcome.status: outcome.task.id for outcome in outcomes}
    if "held" in latest:
        return f"{line}. `bot accept {latest['held']}` commits a held edit."
    return f"{line}. `bot show {latest['failed']}` shows the attempts." if "failed" in latest else f"{line}."
