"""What a runner is. As it stands here, it judges any command by its exit code."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot.verify.interpreter import Interpreter
from bot.verify.process import Finished
from bot.verify.report import Report


@dataclass(frozen=True)
class Package:
    """A folder that may have tests of its own."""

    folder: Path  # in the user's checkout
    files: Sequence[str]  # below it, relative to it
    is_root: bool
    interpreter: Callable[[], Interpreter | None]


@dataclass(frozen=True)
class Order:
    """One run, as the runner needs to know it."""

    folder: Path  # empty, writable by the tests, for reports
    cache: Path  # writable, and kept between runs
    cwd: Path  # the package in the scratch checkout
    only: Sequence[str] = ()  # a wish: running more tests is no error
    fail_fast: bool = False
    examples: Sequence[Mapping[str, str]] = ()


@dataclass(frozen=True)
class Launch:
    command: str
    env: Mapping[str, str] = field(default_factory=dict)


class Runner:
    languages: tuple[str, ...] = ()  # whose files it tests; none means any
    caches: tuple[str, ...] = ()  # patterns of build products that stay in the scratch checkout

    def detect(self, package: Package) -> str | None:
        """The command that runs a package's tests, if they are this runner's."""
        return None

    def recognises(self, command: str) -> bool:
        """Whether a command that the user gave starts this runner."""
        return False

    def launch(self, command: str, order: Order) -> Launch:
        return Launch(command)

    def read(self, order: Order, finished: Finished) -> Report | None:
        """The results by test, and the problem if the run stopped early. None where there are no such results."""
        return None
