"""Results of whole test runs, kept between runs of the bot. They describe a base, and never vouch for an edit."""

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import asdict

from bot.git.repo import Repo
from bot.git.state import write_whole
from bot.languages.report import Report, Result

KEPT = 12
MAX_AGE = 24 * 3600  # seconds; this bounds whatever the key misses


class Baselines:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._folder = repo.state / "baselines"

    @staticmethod
    def key(*parts: object) -> str:
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    def load(self, key: str) -> Report | None:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            file = self._folder / key
            if 0 <= time.time() - file.stat().st_mtime < MAX_AGE:
                data = json.loads(file.read_bytes())
                tests = {test: Result(**result) for test, result in data["tests"].items()}
                return Report(tests, "", data["output"], float(data["seconds"]), frozenset(data["touched"]))
        return None

    def save(self, key: str, report: Report) -> None:
        if report.problem or not report.having("passed"):  # such a run says more about the machine than the tree
            return
        data = asdict(report) | {"touched": sorted(report.touched)}
        write_whole(self._repo, self._folder / key, json.dumps(data).encode())
        for old in sorted(self._folder.iterdir(), key=lambda file: file.stat().st_mtime_ns)[:-KEPT]:
            old.unlink()
