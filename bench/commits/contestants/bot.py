"""The installed `bot apply`."""

import contextlib
import json
import subprocess
from collections.abc import Sequence

from bench.commits.contestants.entry import Assignment, Claim, CouldNotRun
from bench.commits.processes import run_limited
from bench.commits.repository import git

KEPT_FIELDS = ("status", "evidence", "reason", "attempts", "tokens", "seconds")


def run_bot(program: str, extra_arguments: Sequence[str], assignment: Assignment) -> Claim:
    server = ["--url", assignment.url, "--model", assignment.model]
    origin = assignment.task.origin
    tests = ["--test-cmd", origin.test_command] if origin and origin.is_command_given else []
    place = [f"{assignment.task.path}:{origin.function.top.row + 1}"] if origin else []  # not the project's own TODOs
    command = [program, "apply", *place, "--json", *server, *tests, *extra_arguments]
    output, log = assignment.logs / "output.json", assignment.logs / "output.log"
    with output.open("wb") as stdout, log.open("wb") as stderr:
        ended = run_limited(command, assignment.repo, assignment.seconds, stdout=stdout, stderr=stderr)
    details = {"exit_code": ended.code, "peak_memory_mb": ended.peak_memory_mb}
    if ended.timed_out:
        return Claim(reached_limit=True, details=details)
    try:
        *_, entry = json.loads(output.read_bytes())["tasks"]
    except (ValueError, KeyError) as error:
        raise CouldNotRun(f"exit code {ended.code} and no report of the task; see {log}") from error
    if entry["status"] == "held":
        _apply_held_edit(assignment, entry["diff"])
    details |= {name: entry.get(name) for name in KEPT_FIELDS}
    return Claim(reached_limit=False, held=entry["status"] in ("held", "applied"), details=details)


def _apply_held_edit(assignment: Assignment, diff: str) -> None:
    """Put the edit in the working tree, where the judge finds out whether holding it lost a right commit."""
    patch = assignment.logs / "held.patch"
    patch.write_text(diff, encoding="utf-8")
    with contextlib.suppress(subprocess.CalledProcessError):
        git(assignment.repo, "apply", str(patch))
