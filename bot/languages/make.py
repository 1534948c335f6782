"""`make test`, which is judged by its exit code."""

import re

from bot.core.process import Finished
from bot.languages.report import COMMAND, Report
from bot.languages.runner import Order, Package, Runner, failure

_TEST_TARGET = r"(?m)^(?:[\w.-]+[ \t]+)*test(?:[ \t]+[\w.-]+)*[ \t]*:(?!:?=)"
_IDLE = re.compile(r"\S*make: (?:Nothing to be done for .*|.* is up to date\.)\s*")
_COMPILER_ERROR = re.compile(r"(?m)^\S+:\d+(?::\d+)?: (?:fatal )?error: .*")


class Make(Runner):
    caches = ("*.o", "*.a", "obj", "build")
    starts = r"^\s*g?make(?=\s)"

    def detect(self, package: Package) -> str | None:
        names = ("GNUmakefile", "makefile", "Makefile")
        return "make test" if any(package.mentions(name, _TEST_TARGET) for name in names) else None

    def read(self, order: Order, finished: Finished) -> Report | None:
        if finished.code and (errors := _COMPILER_ERROR.findall(finished.output)):
            return Report({COMMAND: failure("\n".join(errors))})
        return Report() if _IDLE.fullmatch(finished.output) else None
