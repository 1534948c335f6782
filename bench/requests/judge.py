"""Runs one request through `bot apply -m` in a fresh clone, and judges it without the bot's own parser."""

import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bench.commits.processes import environment
from bench.commits.symbols import functions

Table = Mapping[str, Any]
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Benchmark"), ("EMAIL", "benchmark@example.com"))
}


def run_request(origin: Path, suite: Table, request: Table, bot: Sequence[str], python: Path | None) -> dict[str, Any]:
    env = environment(**IDENTITY)
    del env["PYTHONDONTWRITEBYTECODE"]
    if python:
        env["PATH"] = f"{python.parent}{os.pathsep}{env['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "project"
        _git(origin, "clone", "-q", ".", str(root))
        _git(root, "checkout", "-q", "-B", "work", suite["commit"])
        before, started = _state(root), time.monotonic()
        command = [*bot, "--json", "--test-cmd", suite["test_cmd"], "-m", request["text"]]
        ran = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)
        seconds, output = time.monotonic() - started, json.loads(ran.stdout)
        task = next(iter(output["tasks"]), {"status": "error", "reason": output.get("error", {}).get("message")})
        plan = [f"{path}::{name}" for name, path in re.findall(r"(?m)^step \d+ of \d+: (\S+) in (.+)$", ran.stderr)]
        found = plan or ["::".join(filter(None, (task.get("path"), task.get("symbol"))))]
        result = {
            "text": request["text"],
            "kind": request["kind"],
            "found": found,
            "changed": _state(root) != before,
            "seconds": round(seconds, 1),
            "task": task,
        }
        if request["kind"] == "rename":
            old, new = request["names"]
            found = [found[0].removesuffix(new) + old]
            result["right"] = task["status"] == "committed" and _is_exact(root, suite["commit"], request)
        elif request["kind"] == "question":
            result["right"] = all(re.search(pattern, _without_source(task)) for pattern in request["answer"])
        else:
            check = [*suite["check_cmd"], suite["check_prelude"] + request["check"]]
            passes = not subprocess.run(check, cwd=root, env=env, capture_output=True).returncode
            result["right"] = task["status"] == "committed" and passes
            result["strayed"] = _strayed(root, suite["commit"], plan)
        result["on_target"] = sorted(found) in (sorted(request["targets"]), request.get("also"))
    return result


def _without_source(task: Table) -> str:
    """The citation that code appends names the target, and code that is quoted instead of an answer holds anything."""
    answer = task.get("answer", "")
    return "" if answer.startswith("The model's answer") else re.sub(r"\nSource: .*\Z", "", answer)


def _git(root: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=True).stdout.decode()


def _state(root: Path) -> object:
    files = {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and ".git" not in path.parts}
    return files, _git(root, "ls-files", "--stage"), _git(root, "for-each-ref"), _git(root, "rev-parse", "HEAD")


def _is_exact(root: Path, base: str, request: Table) -> bool:
    """The name changed on the listed lines, and nothing else did."""
    old, new = request["names"]
    for path, numbers in request["lines"].items():
        lines = _git(root, "show", f"{base}:{path}").splitlines(keepends=True)
        for number in numbers:
            lines[number - 1] = re.sub(rf"\b{old}\b", new, lines[number - 1])
        if "".join(lines) != _git(root, "show", f"HEAD:{path}"):
            return False
    return set(_git(root, "diff", "--name-only", base).splitlines()) == set(request["lines"])


def _strayed(root: Path, base: str, plan: list[str]) -> bool:
    """Whether a commit changed or removed a line outside the plan's symbols, or added one inside another symbol."""
    for path in _git(root, "diff", "--name-only", base, "HEAD").splitlines():
        text = _git(root, "show", f"{base}:{path}")
        spans = [_span(path, text, step.partition("::")[2]) for step in plan if step.startswith(f"{path}::")]
        if not spans:
            return True
        diff = _git(root, "diff", "-U0", base, "HEAD", "--", path)
        for start, count, first in re.findall(r"(?m)^@@ -(\d+)(?:,(\d+))? .*\n(?:-.*\n)*(?:\+\n)*(.*)", diff):
            first_line, last_line = int(start), int(start) + max(1, int(count or 1)) - 1
            is_top_level_addition = count == "0" and not first[1:2].isspace()
            if not is_top_level_addition and not any(first_line in s and last_line in s for s in spans):
                return True
    return False


def _span(path: str, text: str, symbol: str) -> range:
    """The lines of a function, from 1. In JavaScript it ends at the first brace that is indented like its start."""
    if path.endswith(".py") and symbol in (known := functions(text)):
        return range(known[symbol].lineno, (known[symbol].end_lineno or 0) + 1)
    owner, _, name = symbol.rpartition(".")
    start = text.find(f"class {owner}") if owner else 0
    pattern = rf"^( *)(?:export )?(?:function |class )?{name}\b[^\n;]*(?:\{{\n.*?^\1\}}|:\n.*?(?=^\S|\Z))"
    found = re.compile(pattern, re.MULTILINE | re.DOTALL).search(text, start)
    return range(text.count("\n", 0, found.start()) + 1, text.count("\n", 0, found.end()) + 2) if found else range(0)
