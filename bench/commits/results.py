"""The results file: one JSON line for each contestant and task."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from bench.commits.task import Kind

Verdict = Literal["right", "wrong", "held", "none"]

RESULTS_FILE = "results.jsonl"


@dataclass(frozen=True)
class Result:
    contestant: str
    task: str
    kind: Kind
    model: str
    verdict: Verdict
    fault: str | None
    reached_limit: bool
    seconds: float
    timed: bool  # false if any reply was replayed
    requests: int
    prompt_tokens: int
    output_tokens: int
    load_average: float
    details: Mapping[str, Any]


def load_results(out: Path) -> list[Result]:
    path = out / RESULTS_FILE
    if not path.exists():
        return []
    with path.open(encoding="utf-8") as lines:
        return [Result(**json.loads(line)) for line in lines]


def append_result(out: Path, result: Result) -> None:
    with (out / RESULTS_FILE).open("a", encoding="utf-8") as lines:
        print(json.dumps(asdict(result)), file=lines)
