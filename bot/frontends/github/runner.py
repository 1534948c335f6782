"""What the runner tells a job, and the files and log through which the job answers."""

import atexit
import json
import os
import secrets
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from bot.core.errors import BotError


@dataclass(frozen=True)
class WorkflowJob:
    event: str
    payload: Mapping[str, Any]
    repository: str  # owner/name
    ref: str
    run_id: str
    server_url: str
    api_url: str

    @classmethod
    def from_environment(cls) -> "WorkflowJob":
        names = ("EVENT_NAME", "EVENT_PATH", "REPOSITORY", "REF", "RUN_ID", "SERVER_URL", "API_URL")
        event, path, *rest = (_required(f"GITHUB_{name}") for name in names)
        try:
            return cls(event, json.loads(Path(path).read_bytes()), *rest)
        except ValueError as error:
            raise BotError(f"the event in {path} is not JSON", "Run the job again.") from error

    @property
    def url(self) -> str:
        return f"{self.server_url}/{self.repository}/actions/runs/{self.run_id}"


def _required(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise BotError(f"{name} is not set", "`bot action` runs in a GitHub Actions job. Elsewhere, run `bot apply`.")
    return value


def suspend_workflow_commands() -> None:
    """Until this process ends, the runner takes no line of its log for a command."""
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())  # the runner reads two streams in no fixed order
    password = secrets.token_hex(16)
    click.echo(f"::stop-commands::{password}")
    atexit.register(click.echo, f"\n::{password}::")


def write_outputs(values: Mapping[str, str | int]) -> None:
    """Only the bot's own words, numbers and commit ids go here, since workflows paste outputs into scripts."""
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in values.items()))


def write_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)
