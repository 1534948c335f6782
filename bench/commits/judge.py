"""Deciding whether an edit is right, with tests that no contestant saw."""

import ast
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.commits.processes import Exit
from bench.commits.repository import git, run_tests, write_files
from bench.commits.symbols import functions
from bench.commits.task import Task

TESTS_FAILED = 1  # pytest's exit code; a collection error or a hang gives another


def committed_fault(task: Task, repo: Path) -> str | None:
    """What is wrong with HEAD, or None if it is right."""
    with TemporaryDirectory() as folder:
        git(repo, "clone", "--quiet", ".", folder)
        return fault(task, Path(folder))


def fault(task: Task, checkout: Path) -> str | None:
    """What is wrong with the checkout, or None if it is right. Overwrites the checkout's tests."""
    try:
        edited = functions((checkout / task.path).read_text(encoding="utf-8"))
    except (OSError, SyntaxError, ValueError):
        return f"{task.path} is missing or does not parse"
    for name, original in functions(task.source).items():
        if name != task.symbol and (name not in edited or ast.dump(edited[name]) != ast.dump(original)):
            return f"changed the neighbour {name}"
    write_files(checkout, {**task.test_files, "tests/test_hidden.py": task.hidden_tests})
    return "fails the hidden tests" if run_tests(checkout).code else None


def unfairness(task: Task) -> str | None:
    """Why the task cannot be used, or None if it can."""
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
        write_files(Path(folder), {**task.test_files, task.path: source, f"tests/test_{task.path}": tests})
        return run_tests(Path(folder))
