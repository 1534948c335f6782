"""Results as Markdown tables."""

from collections.abc import Callable, Iterable, Sequence

from bench.commits.results import Result, Verdict
from bench.commits.task import KINDS

Results = Sequence[Result]

ABSENT = "-"
LONG_FUNCTION = 40  # lines
GROUPS = [*((kind,) for kind in KINDS), ("stub", "bug")]


def render_report(results: Results) -> str:
    """Everything, then for each shorter run a comparison on only the tasks that it had."""
    models = ", ".join(sorted({result.model for result in results}))
    sections = [f"## All results (model: {models})\n\n{_table(results)}"]
    if long := [result for result in results if result.function_lines > LONG_FUNCTION]:
        sections.append(f"## Functions of more than {LONG_FUNCTION} lines\n\n{_table(long)}")
    tasks_of = {
        name: frozenset(result.task for result in results if result.contestant == name)
        for name in sorted({result.contestant for result in results})
    }
    for tasks in sorted(dict.fromkeys(tasks_of.values()), key=len):
        comparable = [result for result in results if result.task in tasks <= tasks_of[result.contestant]]
        if len(tasks) < len(comparable) < len(results):
            names = " and ".join(name for name in tasks_of if tasks_of[name] == tasks)
            sections.append(f"## Like for like: the {len(tasks)} tasks that {names} ran\n\n{_table(comparable)}")
    return "\n\n".join(sections)


def _table(results: Results) -> str:
    header = ["Kind", "Contestant", *COLUMNS]
    rows = [header, ["---"] * len(header)]
    for kinds in GROUPS:
        for name in sorted({result.contestant for result in results}):
            own = [result for result in results if result.contestant == name and result.kind in kinds]
            if {result.kind for result in own} == set(kinds):
                rows.append([" + ".join(kinds), name, *(str(column(own)) for column in COLUMNS.values())])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _count(results: Results, verdict: Verdict) -> int:
    return sum(result.verdict == verdict for result in results)


def _held(results: Results) -> str:
    held = [result for result in results if result.verdict == "held"]
    right = sum(result.details.get("uncommitted_edit_fault", "") is None for result in held)
    return f"{len(held)} ({right})" if held else "0"


def _seconds(results: Results) -> float:
    return sum(result.seconds for result in results)


def _right_per_hour(results: Results) -> str:
    return f"{3600 * _count(results, 'right') / _seconds(results):.1f}"


def _overhead(results: Results) -> str:
    """The share of wall time that the bot attributes to neither the model nor the tests."""
    itemised = [result for result in results if result.details.get("seconds")]
    if not itemised:
        return ABSENT
    outside = sum(
        max(0, result.seconds - result.details["seconds"]["model"] - result.details["seconds"]["tests"])
        for result in itemised
    )
    return f"{outside / _seconds(itemised):.1%}"


def _peak(values: Iterable[float | None]) -> object:
    return max(filter(None, values), default=ABSENT)


def _if_timed(column: Callable[[Results], object]) -> Callable[[Results], object]:
    return lambda results: column(results) if all(result.timed for result in results) else "untimed"


COLUMNS: dict[str, Callable[[Results], object]] = {
    "Tasks": len,
    "Right commits": lambda results: _count(results, "right"),
    "Wrong commits": lambda results: _count(results, "wrong"),
    "Held (right)": _held,
    "Reached limit": lambda results: sum(result.reached_limit for result in results),
    "Prompt tokens": lambda results: sum(result.prompt_tokens for result in results),
    "Output tokens": lambda results: sum(result.output_tokens for result in results),
    "Seconds": _if_timed(lambda results: round(_seconds(results))),
    "Right/hour": _if_timed(_right_per_hour),
    "Outside model and tests": _if_timed(_overhead),
    "Peak MB": lambda results: _peak(result.details.get("peak_memory_mb") for result in results),
    "Peak load": lambda results: _peak(result.load_average for result in results),
}
