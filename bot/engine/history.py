"""Past runs, one JSON file each, under the git directory."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.core.errors import BotError
from bot.core.outcome import Outcome
from bot.engine.records import from_record, to_record
from bot.git.repo import Repo
from bot.git.state import check_format, write_whole

KEPT_RUNS = 500


@dataclass(frozen=True)
class PastRun:
    started: str
    command: str
    outcomes: tuple[Outcome, ...]


class Recorder:
    """Saves one run as it goes."""

    def __init__(self, repo: Repo, command: str) -> None:
        self._repo = repo
        self._command = command
        self._started = datetime.now(UTC)

    def save(self, outcomes: Sequence[Outcome]) -> None:
        folder = self._repo.state / "runs"
        run = {
            "started": self._started.isoformat(timespec="seconds"),
            "command": self._command,
            "outcomes": [to_record(outcome) for outcome in outcomes],
        }
        name = f"{self._started:%Y%m%dT%H%M%S%f}-{os.getpid()}.json"
        write_whole(self._repo, folder / name, json.dumps(run).encode())
        for old in sorted(folder.glob("*.json"))[:-KEPT_RUNS]:
            old.unlink()


def past_runs(repo: Repo) -> Iterator[PastRun]:
    """The newest first."""
    check_format(repo)
    for file in sorted((repo.state / "runs").glob("*.json"), reverse=True):
        try:
            run = json.loads(file.read_bytes())
            yield PastRun(run["started"], run["command"], tuple(map(from_record, run["outcomes"])))
        except (ValueError, KeyError, TypeError) as error:
            raise BotError(f"the record {file} is damaged", "Remove that file.") from error


def past_outcomes(repo: Repo) -> Iterator[Outcome]:
    """The newest first."""
    return (outcome for run in past_runs(repo) for outcome in reversed(run.outcomes))


def find_outcomes(repo: Repo, prefix: str) -> list[Outcome]:
    """What became of the task whose id starts so, the newest first."""
    found = [outcome for outcome in past_outcomes(repo) if outcome.task.id.startswith(prefix.lower())]
    ids = sorted({outcome.task.id for outcome in found})
    if not ids:
        raise BotError(f"no run has had a task `{prefix}`", "`bot log` shows the ids.")
    if len(ids) > 1:
        raise BotError(f"`{prefix}` could be any of {', '.join(ids[:5])}", "Give more of the id.")
    return found
