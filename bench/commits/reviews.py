"""Passing a real commit's suite is not being right, so an edit that differs from the real one has to be read."""

import hashlib
import tomllib
from pathlib import Path

from bench.commits.task import Task
from bot.languages.registry import parse

REVIEWS = Path(__file__).with_name("reviews.toml")
UNREAD = "not reviewed yet: "


def reviewed_fault(task: Task, edited: str) -> str | None:
    """What is wrong with a version of the task's file that passes, or None if it is right."""
    shape = parse(task.path, edited).shape()
    if shape == parse(task.path, task.reference).shape():
        return None
    return with_review(f"{UNREAD}{task.name}-{hashlib.sha256(repr(shape).encode()).hexdigest()[:8]}")


def with_review(fault: str | None) -> str | None:
    """A fault that was noted before its edit was read gives way to the review."""
    reviews: dict[str, dict[str, str]] = tomllib.loads(REVIEWS.read_text(encoding="utf-8"))
    key = (fault or "").removeprefix(UNREAD)
    return None if key in reviews["right"] else reviews["wrong"].get(key, fault)
