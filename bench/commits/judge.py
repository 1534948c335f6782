"""Deciding whether an edit is right, with tests that no contestant saw."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.commits.processes import Exit, environment
from bench.commits.repository import git, run_tests, write_files
from bench.commits.reviews import reviewed_fault
from bench.commits.task import Origin, Task

TESTS_FAILED = 1  # a hang gives another exit code, and so does a collection error in pytest


def committed_fault(task: Task, repo: Path) -> str | None:
    """What is wrong with HEAD, or None if it is right."""
    git(repo, "reset", "--quiet", "--hard")
    return fault(task, repo)


def fault(task: Task, checkout: Path) -> str | None:
    """What is wrong with the checkout, or None if it is right. Overwrites the checkout's tests."""
    language = task.language
    if task.origin:
        return _fault_beside_real_commit(task, task.origin, checkout)
    try:
        edited = language.definitions((checkout / task.path).read_text(encoding="utf-8"))
    except (OSError, SyntaxError, ValueError):
        return f"{task.path} is missing or does not parse"
    for name, original in language.definitions(task.source).items():
        if name != task.symbol and (name not in edited or edited[name].shape != original.shape):
            return f"changed the neighbour {name}"
    write_files(checkout, {**task.test_files, language.test_path.format(module="hidden"): task.hidden_tests})
    return "fails the hidden tests" if run_tests(checkout, task).code else None


def _fault_beside_real_commit(task: Task, origin: Origin, clone: Path) -> str | None:
    edited = (clone / task.path).read_bytes()
    git(clone, "checkout", "--quiet", "--force", "--detach", origin.commit)
    (clone / task.path).write_bytes(edited)
    if run_tests(clone, task).code:
        return "fails the real commit's suite"
    return reviewed_fault(task, edited.decode())


def unfairness(task: Task) -> str | None:
    """Why the task cannot be used, or None if it can."""
    if task.origin:  # mining has checked it
        return None
    program = task.language.test_command[0]
    if not shutil.which(program, path=environment()["PATH"]):
        return f"{program} is not installed"
    suite_before = _run(task, task.source, task.visible_tests)
    if task.kind == "everyday" and suite_before.code:
        return "the suite is not green before the edit"
    if task.kind != "everyday" and suite_before.code != TESTS_FAILED:
        return "the suite hangs before the edit" if suite_before.timed_out else "the suite is not red"
    if _run(task, task.source, task.hidden_tests).code != TESTS_FAILED:
        return "the hidden tests do not fail before the edit"
    with TemporaryDirectory() as folder:
        write_files(Path(folder), {task.path: task.reference})
        reference_fault = fault(task, Path(folder))
    return f"the reference {reference_fault}" if reference_fault else None


def _run(task: Task, source: str, tests: str) -> Exit:
    with TemporaryDirectory() as folder:
        write_files(Path(folder), {**task.test_files, task.path: source, task.test_path: tests})
        return run_tests(Path(folder), task)
