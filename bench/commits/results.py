"""The results file: one JSON line for each contestant and task."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from bench.commits.reviews import with_review
from bench.commits.task import Kind

Verdict = Literal["right", "wrong", "held", "none"]

RESULTS_FILE = "results.jsonl"


@dataclass(frozen=True)
class Result:
    contestant: str
    task: str
    kind: Kind
    function_lines: int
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
        return [_reviewed(Result(**json.loads(line))) for line in lines]


def _reviewed(result: Result) -> Result:
    fault, details = with_review(result.fault), dict(result.details)
    if details.get("uncommitted_edit_fault"):
        details["uncommitted_edit_fault"] = with_review(details["uncommitted_edit_fault"])
    verdict = "right" if result.verdict == "wrong" and not fault else result.verdict
    return replace(result, verdict=verdict, fault=fault, details=details)


def append_result(out: Path, result: Result) -> None:
    with (out / RESULTS_FILE).open("a", encoding="utf-8") as lines:
        print(json.dumps(asdict(result)), file=lines)
