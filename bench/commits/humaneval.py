"""Stub and bug tasks, built from a HumanEvalPack file of Python problems."""

import ast
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from bench.commits.languages import PYTHON
from bench.commits.symbols import functions
from bench.commits.task import Half, Kind, Task

MODULE = "toolbox"
REMAINDER_OF_HALF = {"tune": 0, "report": 2}
IMPORT_PREFIXES = ("import ", "from ")
MODULE_LINES = (60, 150)


@dataclass(frozen=True)
class Problem:
    task_id: str
    entry_point: str
    prompt: str
    canonical_solution: str
    buggy_solution: str
    example_test: str
    test: str

    @property
    def number(self) -> int:
        return int(self.task_id.rpartition("/")[2])

    @property
    def solved(self) -> str:
        return self.prompt + self.canonical_solution

    @property
    def names(self) -> set[str]:
        return set(functions(self.solved))


def load_problems(path: Path, half: Half) -> list[Problem]:
    """One half of the file, in a fixed shuffled order."""
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    problems = (Problem(**{field.name: row[field.name] for field in fields(Problem)}) for row in rows)
    chosen = [problem for problem in problems if problem.number % 4 == REMAINDER_OF_HALF[half]]
    random.Random(0).shuffle(chosen)
    return chosen


def problem_tasks(problems: Sequence[Problem], kind: Kind) -> list[Task]:
    # Bugs start half-way round, so that a short run meets no problem twice.
    start = len(problems) // 2 if kind == "bug" else 0
    return [_task(problem, kind, problems) for problem in (*problems[start:], *problems[:start])]


def _task(problem: Problem, kind: Kind, problems: Sequence[Problem]) -> Task:
    if kind == "stub":
        request = "implement this"
        unsolved = f"{problem.prompt.rstrip()}\n    {PYTHON.marker}{request}\n    raise NotImplementedError\n"
    else:
        request = "fix the bug in this function"
        opening = f"def {problem.entry_point}("
        unsolved = problem.prompt.replace(opening, f"{PYTHON.marker}{request}\n{opening}", 1) + problem.buggy_solution
    before, after = _neighbours(problem, problems)
    imports = f"from {MODULE} import {', '.join(sorted(problem.names))}\n"
    checks = _checks(problem.test)
    return Task(
        kind=kind,
        name=str(problem.number),
        path=f"{MODULE}.py",
        symbol=problem.entry_point,
        request=request,
        source=_module([*before, unsolved, *after]),
        visible_tests=imports + _test_functions(problem, [*_checks(problem.example_test), *checks[::2]]),
        hidden_tests=imports + _test_functions(problem, checks),
        reference=_module([*before, problem.solved, *after]),
    )


def _neighbours(target: Problem, problems: Sequence[Problem]) -> tuple[list[str], list[str]]:
    """Solved problems to put before and after the target."""
    rng = random.Random(target.number)
    shortest, longest = MODULE_LINES
    wanted_lines = rng.randint(shortest, longest)
    taken_names = target.names
    chosen: list[str] = []
    for other in rng.sample(problems, len(problems)):
        lines = _module([target.solved, *chosen, other.solved]).count("\n")
        if other.names & taken_names or lines > longest:
            continue
        chosen.append(other.solved)
        taken_names |= other.names
        if lines >= wanted_lines:
            break
    position = rng.randint(0, len(chosen))
    return chosen[:position], chosen[position:]


def _module(parts: Sequence[str]) -> str:
    """Join the parts, with their imports gathered at the top."""
    imports = {line for part in parts for line in part.splitlines() if line.startswith(IMPORT_PREFIXES)}
    bodies = ["\n".join(line for line in part.splitlines() if line not in imports).strip() for part in parts]
    return "\n\n\n".join(filter(None, ["\n".join(sorted(imports)), *bodies])) + "\n"


def _checks(test_source: str) -> list[str]:
    """Each assertion (or loop of assertions) of a `check` function, after the set-up that precedes it."""
    try:
        check = functions(test_source)["check"]
    except (SyntaxError, KeyError):
        return []
    setup: list[str] = []
    checks = []
    for statement in check.body:
        if isinstance(statement, ast.Assert):
            if not isinstance(statement.test, ast.Constant):
                checks.append("\n".join([*setup, f"assert {ast.unparse(statement.test)}"]))
        elif any(isinstance(node, ast.Assert) for node in ast.walk(statement)):
            checks.append("\n".join([*setup, ast.unparse(statement)]))
        else:
            setup.append(ast.unparse(statement))
    return checks


def _test_functions(problem: Problem, checks: Sequence[str]) -> str:
    numbered = enumerate(dict.fromkeys(checks), 1)
    return PYTHON.as_tests({f"{problem.entry_point}_{number}": check for number, check in numbered})
