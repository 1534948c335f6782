"""Tests that the user runs and that skip under the bot. A suite with such skips is not the user's suite."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from bot.core.paths import is_test_file
from bot.core.text import decode, listing, words
from bot.languages.report import EXAMPLE, Report
from bot.verify.environment import withheld_variables
from bot.verify.runs import Checks, Run, TreeRunner
from bot.verify.sandbox.nono import listening_ports

# Clients use these ports without naming them.
_USUAL_PORTS = {5432: "postgres|psycopg|asyncpg", 3306: "mysql|mariadb", 6379: "redis|valkey", 27017: "mongo"}
_SHARED_SETUP = re.compile(r"(?:^|/)(?:conftest|settings\w*|\w+\.config|\w*[sS]etup\w+)\.\w+$|/settings/")
MAX_FILES = 2000


def own_skips(runs: TreeRunner, checks: Checks, tree: str, baseline: Report) -> str:
    """Names the tests that skip for want of a variable or a port, and the setting. Empty if there are none."""
    skipped = [test for test in baseline.having("skipped") if not test.startswith(EXAMPLE)]
    if not skipped:
        return ""
    project = runs.project
    paths = [path for path in project.files if is_test_file(path) or _SHARED_SETUP.search(path)][:MAX_FILES]
    texts = {path: decode(data or b"") for path, data in project.repo.read_all(tree, paths).items()}
    reasons = " ".join(baseline.tests[test].detail for test in skipped)
    mentioned = words(" ".join([reasons, *texts.values()]))
    variables = {name: value for name, value in withheld_variables(project.env).items() if name in mentioned}

    def run_with(names: Sequence[str]) -> list[str]:
        extra = tuple((name, variables[name]) for name in names)
        report = runs.run(checks, Run(tree, tuple(skipped), variables=extra), 10 + 4 * baseline.seconds)
        return [test for test in skipped if test not in report.having("skipped")]

    if variables and (freed := run_with(list(variables))):
        needed = [name for name in variables if len(variables) == 1 or run_with([name])] or list(variables)
        return f"{listing(freed)} skips only under the bot, for want of {listing(needed)}; add that to pass_env"
    for test, port in _closed_ports(runs, skipped, baseline, texts):
        return f"{test} skips, and may need port {port}, which the sandbox closes; add that to test_ports"
    return ""


def _closed_ports(
    runs: TreeRunner, skipped: Sequence[str], baseline: Report, texts: Mapping[str, str]
) -> Iterator[tuple[str, int]]:
    """Skipped tests whose reason, file or set-up names a port on which something listens."""
    opened = set(map(int, runs.containment.settings.test_ports))
    closed = sorted(listening_ports() - opened) if runs.containment.sandbox else []
    shared = " ".join([*runs.project.passed.values(), *(texts[path] for path in texts if _SHARED_SETUP.search(path))])
    for test in skipped if closed else ():
        parts = set(re.split(r"[/.:]", test))
        own = (text for path, text in texts.items() if PurePosixPath(path).name.partition(".")[0] in parts)
        text = " ".join([baseline.tests[test].detail, shared, *own])
        yield from ((test, port) for port in closed if re.search(_pattern(port), text))


def _pattern(port: int) -> str:
    number = rf"(?:localhost|127\.0\.0\.1|::1|port)\W{{1,4}}{port}\b"
    return f"(?i){number}|{_USUAL_PORTS.get(port, number)}"
