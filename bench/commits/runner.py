"""One contestant on one task: build the repository, let it work, judge what it left."""

import contextlib
import os
import shutil
import time
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import httpx

from bench.commits.contestants.entry import Assignment, Contestant, CouldNotRun
from bench.commits.exchanges import load_exchanges
from bench.commits.judge import committed_fault, fault
from bench.commits.proxy import recording_proxy
from bench.commits.repository import git, task_repository
from bench.commits.results import Result, Verdict
from bench.commits.task import Task

RECORDING = "exchanges.jsonl"


@dataclass(frozen=True)
class Conditions:
    url: str
    model: str
    context_tokens: int
    seconds: float
    out: Path
    replay: Path | None


def _wait_until_idle(conditions: Conditions) -> None:
    """Ollama reads an abandoned prompt to its end. Those minutes must not count against the next task."""
    path = "/chat/completions" if conditions.url.endswith("/v1") else "/api/chat"
    request = {"model": conditions.model, "messages": [{"role": "user", "content": "Hi"}]}
    with contextlib.suppress(httpx.HTTPError):
        one_token = {"max_tokens": 1, "options": {"num_predict": 1}}
        httpx.post(conditions.url + path, json=request | one_token, timeout=conditions.seconds, trust_env=False)


def run_task(name: str, contestant: Contestant, task: Task, conditions: Conditions) -> Result:
    recordings = sorted(conditions.replay.glob(f"*/{task.id}/{RECORDING}")) if conditions.replay else []
    replayable = [exchange for recording in recordings for exchange in load_exchanges(recording)]
    logs = conditions.out / name / task.id
    shutil.rmtree(logs, ignore_errors=True)
    logs.mkdir(parents=True)
    with task_repository(task) as repo:
        start = git(repo, "rev-parse", "HEAD").strip()
        with recording_proxy(conditions.url, logs / RECORDING, replayable) as proxy:
            started = time.monotonic()
            claim = contestant(
                Assignment(task, repo, logs, proxy.url, conditions.model, conditions.context_tokens, conditions.seconds)
            )
            seconds = time.monotonic() - started
        statuses = {exchange.status for exchange in proxy.exchanges if exchange.generates}
        if statuses and HTTPStatus.OK not in statuses and not claim.reached_limit:
            raise CouldNotRun(f"no reply came from the model; see {logs}")
        load_average = os.getloadavg()[0]
        if claim.reached_limit:
            _wait_until_idle(conditions)
        (logs / "commits.patch").write_text(git(repo, "log", "--patch", f"{start}.."), encoding="utf-8")
        details = dict(claim.details)
        verdict: Verdict = "held" if claim.held else "none"
        found_fault = None
        if git(repo, "rev-list", f"{start}.."):
            found_fault = committed_fault(task, repo)
            verdict = "wrong" if found_fault else "right"
        elif git(repo, "status", "--porcelain", task.path):
            details["uncommitted_edit_fault"] = fault(task, repo)
    tokens = [exchange.tokens() for exchange in proxy.exchanges]
    return Result(
        contestant=name,
        task=task.id,
        kind=task.kind,
        function_lines=len(task.function.text(task.uncommented).splitlines()),
        model=conditions.model,
        verdict=verdict,
        fault=found_fault,
        reached_limit=claim.reached_limit,
        seconds=round(seconds, 2),
        timed=not any(exchange.replayed for exchange in proxy.exchanges),
        requests=sum(exchange.generates for exchange in proxy.exchanges),
        prompt_tokens=sum(prompt for prompt, _ in tokens),
        output_tokens=sum(output for _, output in tokens),
        load_average=round(load_average, 2),
        details=details,
    )
