"""The plain baseline: send only the function, prefill its start, commit the first try that passes."""

import ast
import itertools
import textwrap
import time

import httpx

from bench.commits.contestants.entry import Assignment, Claim, CouldNotRun
from bench.commits.repository import commit_all, run_tests, write_files
from bench.commits.task import Task

TRIES = 8
RETRY_TEMPERATURE = 0.7
OUTPUT_TOKENS = 512  # more for a long function
FENCE = "```"
STOPS = (FENCE, "\n#", "\nprint(", "\nif __name__")


def run_plain(assignment: Assignment) -> Claim:
    task, repo = assignment.task, assignment.repo
    deadline = time.monotonic() + assignment.seconds
    source, definition = task.uncommented, task.function
    function = definition.text(source)
    for attempt in range(1, TRIES + 1):
        prompt, prefill = _prompt(task, function, attempt)
        try:
            reply = _ask(assignment, prompt, prefill, attempt, max(deadline - time.monotonic(), 0.001))
        except httpx.TimeoutException:
            write_files(repo, {task.path: task.source})
            return Claim(reached_limit=True, details={"attempts": attempt})
        except httpx.HTTPError as error:
            raise CouldNotRun(f"the server failed: {error}") from error
        edited = _first_function(prefill + reply)
        write_files(repo, {task.path: definition.replaced(source, edited)})
        if edited.split() != function.split() and run_tests(repo, task).code == 0:
            commit_all(repo, task.request)
            break
    else:
        write_files(repo, {task.path: task.source})
    return Claim(reached_limit=False, details={"attempts": attempt})


def _prompt(task: Task, function: str, attempt: int) -> tuple[str, str]:
    """The request, and the start of the reply."""
    change = f"Change this function: {task.request}\n\n{_fenced(task, function)}"
    if task.origin and attempt % 2:
        return change, textwrap.dedent(task.origin.head)
    if task.origin or task.kind == "everyday":  # the signature may have to change
        return change, function.partition("(")[0] + "("
    head = _signature_and_docstring(function)
    if task.kind == "bug" and attempt % 2:
        return f"Fix the bug in this Python function.\n\n{_fenced(task, function)}", head
    return f"Implement this Python function.\n\n{_fenced(task, head)}", head


def _fenced(task: Task, code: str) -> str:
    return f"{FENCE}{task.language.name}\n{code.rstrip()}\n{FENCE}"


def _signature_and_docstring(function: str) -> str:
    docstring = next(
        node
        for node in ast.walk(ast.parse(function))
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )
    return "\n".join(function.splitlines()[: docstring.end_lineno])


def _first_function(code: str) -> str:
    first, *rest = code.splitlines()
    return "\n".join([first, *itertools.takewhile(lambda line: line[:1] in ("", " ", "\t", ")", "}"), rest)])


def _ask(assignment: Assignment, prompt: str, prefill: str, attempt: int, seconds: float) -> str:
    start, room = f"{FENCE}{assignment.task.language.name}\n{prefill}", max(OUTPUT_TOKENS, len(prompt) // 2)
    messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": start}]
    request = {"model": assignment.model, "messages": messages, "stream": False}
    sampling = {"temperature": 0 if attempt == 1 else RETRY_TEMPERATURE, "seed": attempt, "stop": STOPS}
    if assignment.speaks_openai:
        path, request = "/chat/completions", {**request, **sampling, "max_tokens": room}
    else:
        path, request = "/api/chat", {**request, "options": {**sampling, "num_predict": room}}
    response = httpx.post(assignment.url + path, json=request, timeout=seconds, trust_env=False)
    reply = response.raise_for_status().json()
    choice = reply["choices"][0] if assignment.speaks_openai else reply
    return str(choice["message"]["content"])
