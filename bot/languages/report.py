"""The results of one test run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

# Stands for the whole command where that fails without a failing test, or has no results by test.
COMMAND = "the test command"
EXAMPLE = "example "
# How Python reports a call that does not fit a function's parameters.
SIGNATURE_ERROR = re.compile(r"TypeError: (?P<function>[\w.<>]+)\(\) (?:got|takes|missing) .*argument")
# The mildest first. "xpassed" fails the run, and "error" means that the test could not be loaded.
TestStatus = Literal["skipped", "passed", "xfailed", "xpassed", "failed", "error"]


@dataclass(frozen=True)
class Result:
    status: TestStatus
    message: str = ""  # the failing assertion, with expected and actual values
    detail: str = ""


@dataclass(frozen=True)
class Report:
    tests: Mapping[str, Result] = field(default_factory=dict)
    problem: str = ""  # why the run did not reach its end
    output: str = ""
    seconds: float = 0.0
    touched: frozenset[str] = frozenset()  # tracked files that were written during the run
    notes: tuple[Mapping[str, Any], ...] = ()  # what a driver observed, apart from the tests' results

    def having(self, *statuses: TestStatus) -> list[str]:
        return [test for test, result in self.tests.items() if result.status in statuses]

    @property
    def red(self) -> list[str]:
        return self.having("failed", "error", "xpassed")

    @property
    def fails_after_tests(self) -> bool:
        """Every test passes and the command still fails, as it does when it ends with a linter."""
        return bool(self.red and self.having("passed")) and all(re.fullmatch(f"(?:.*/)?{COMMAND}", t) for t in self.red)

    def passed(self, test: str) -> bool:
        return test in self.tests and self.tests[test].status == "passed"

    def __add__(self, other: "Report") -> "Report":
        return Report(
            {**self.tests, **other.tests},
            self.problem or other.problem,
            self.output + other.output,
            self.seconds + other.seconds,
            self.touched | other.touched,
            self.notes + other.notes,
        )


def short_name(test: str) -> str:
    """A test's own name, without its file, group or parameters."""
    name = re.split(r"::| > ", test.partition("[")[0])[-1].strip()
    return name if " " in name or re.search(r"/|\.(?:py|[cm]?[jt]sx?)$", name) else name.rpartition(".")[2]
