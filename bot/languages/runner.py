"""A test runner. The base class judges any command by its exit code."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot.core.process import Finished
from bot.languages.python.interpreter import Interpreter
from bot.languages.report import Report, Result, TestStatus
from bot.languages.shell import has_step


@dataclass(frozen=True)
class Package:
    """A folder that may have tests of its own."""

    folder: Path  # in the user's checkout
    files: Sequence[str]  # below it, relative to it
    is_root: bool
    interpreter: Callable[[], Interpreter | None]
    above: Sequence[Path] = ()  # the repository's folders that hold it, nearest first

    def mentions(self, path: str | Path, pattern: str) -> bool:
        file = self.folder / path
        return file.is_file() and bool(re.search(pattern.encode(), file.read_bytes()))


@dataclass(frozen=True)
class Order:
    """One run, as the runner needs to know it."""

    folder: Path  # empty, writable by the tests, for reports
    cache: Path  # writable, and kept between runs
    cwd: Path  # the package in the scratch checkout
    only: Sequence[str] = ()  # the tests to run; a runner may run more than these
    fail_fast: bool = False
    examples: Sequence[Mapping[str, str]] = ()
    sandbox_cwd: Path | None = None  # `cwd` as tests see it in the sandbox, where there is no network either
    variants: Sequence[str] = ()  # of the marked Python function, to be tried instead of it
    patience: int = 0  # seconds after which a test is to fail as hanging

    @property
    def place(self) -> Path:
        """Where the tests believe that they are."""
        return self.sandbox_cwd or self.cwd


@dataclass(frozen=True)
class Launch:
    command: str
    env: Mapping[str, str] = field(default_factory=dict)


class Runner:
    languages: tuple[str, ...] = ()  # whose files it tests; none means any
    caches: tuple[str, ...] = ()  # patterns of build products that stay in the scratch checkout
    starts = ""  # pattern for a step of a shell command that starts it

    def detect(self, package: Package) -> str | None:
        """The command that runs a package's tests, if they are this runner's."""
        return None

    def recognises(self, command: str) -> bool:
        """Whether a command that the user gave starts this runner."""
        return bool(self.starts) and has_step(command, self.starts)

    def launch(self, command: str, order: Order) -> Launch:
        return Launch(command)

    def read(self, order: Order, finished: Finished) -> Report | None:
        """The results by test, and the problem if the run stopped early. None where there are no such results."""
        return None

    def found_nothing(self, finished: Finished) -> bool:
        """Whether a run failed only for want of tests."""
        return False


def failure(text: str, status: TestStatus = "failed") -> Result:
    """A result from what a runner says about a failure. The model is shown how that begins, less the stack."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", text).strip()
    lines = [line.strip() for line in text.splitlines() if line.strip() and not re.match(r"\s+at ", line)]
    return Result(status, "\n".join(lines[:12])[:1500], text if len(text) < 3000 else text[:1500] + text[-1500:])


def numbered(results: Iterable[tuple[str, Result]]) -> dict[str, Result]:
    """Tests that share a name are told apart by their order."""
    tests = {}
    seen: Counter[str] = Counter()
    for name, result in results:
        seen[name] += 1
        tests[name if seen[name] == 1 else f"{name} [{seen[name]}]"] = result
    return tests


def unnumbered(test: str) -> str:
    return re.sub(r" \[\d+\]$", "", test)
