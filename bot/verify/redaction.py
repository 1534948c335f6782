"""Keeps the values of `pass_env` out of test results, and so out of prompts, records and commit messages."""

import re
from collections.abc import Mapping
from dataclasses import replace

from bot.languages.report import Report, Result

NAMED_AS_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|PIN", re.IGNORECASE)
SHORTEST, SHORTEST_SECRET = 8, 4  # a shorter value, such as "1" or "test", is in any output by chance
LONGEST_PIECE = 120


class Redactor:
    def __init__(self, passed: Mapping[str, str]) -> None:
        self._values = {
            f"${{{name}}}": value
            for name, value in sorted(passed.items(), key=lambda item: -len(item[1]))
            if len(value) >= (SHORTEST_SECRET if NAMED_AS_SECRET.search(name) else SHORTEST)
        }

    def hidden(self, text: str) -> str:
        """With `${NAME}` for each value. Runners shorten long strings, so its ends go too where they meet "..."."""
        for name, value in self._values.items():
            for form in dict.fromkeys((value, value.encode("unicode_escape").decode())):
                text = text.replace(form, name)
            for size in range(min(len(value), LONGEST_PIECE), SHORTEST_SECRET - 1, -1) if "..." in text else ():
                text = text.replace(f"{value[:size]}...", "...").replace(f"...{value[-size:]}", "...")
        return text

    def revealed(self, test: str) -> str:
        """A test's id as its runner knows it."""
        for name, value in self._values.items():
            test = test.replace(name, value)
        return test

    def report(self, report: Report) -> Report:
        hidden = self.hidden
        tests = {
            hidden(test): Result(r.status, hidden(r.message), hidden(r.detail)) for test, r in report.tests.items()
        }
        return replace(report, tests=tests, problem=hidden(report.problem), output=hidden(report.output))
