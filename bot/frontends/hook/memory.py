"""The tasks that the hook has had its turn at. On unchanged input, none holds up a commit twice."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress

from bot.core.outcome import Outcome
from bot.core.paths import is_test_file
from bot.core.settings import DECLARED, Settings
from bot.core.task import Task
from bot.core.text import decode, one_line
from bot.git.repo import Repo, nul_split
from bot.git.state import write_whole
from bot.index.locate import locate

KEPT_TASKS = 500
_REMINDERS = {
    "applied": "the edit written for it is not staged (`bot show {id}`)",
    "held": "its edit is held (`bot accept {id}`)",
    "answered": "it is answered (`bot show {id}`)",
    "failed": "it failed on the same input ({reason})",
}


class Memory:
    def __init__(self, repo: Repo, tree: str, settings: Settings) -> None:
        self._repo = repo
        self._tree = tree
        self._settings = [getattr(settings, name) for name in DECLARED if name != "api_key"]
        self._file = repo.state / "hook.json"
        self._reminders: dict[str, str] = {}
        with suppress(FileNotFoundError, ValueError, AttributeError):
            self._reminders = {key: str(text) for key, text in json.loads(self._file.read_bytes()).items()}

    def recall(self, task: Task) -> str | None:
        """What became of the task, if its input was the same then."""
        return self._reminders.get(self._fingerprint(task))

    def keep_overdue(self, tasks: Sequence[Task]) -> None:
        self._reminders |= {self._fingerprint(task): "the hook ran out of time on the same input" for task in tasks}

    def keep(self, outcomes: Sequence[Outcome]) -> None:
        """Remembers the outcomes. Skipped tasks are left out, so that they are tried at the next commit."""
        for outcome in outcomes:
            if reminder := _REMINDERS.get(outcome.status):
                text = reminder.format(id=outcome.task.id, reason=one_line(outcome.reason, 200))
                self._reminders[self._fingerprint(outcome.task)] = text
        write_whole(self._repo, self._file, json.dumps(dict(list(self._reminders.items())[-KEPT_TASKS:])).encode())

    def _fingerprint(self, task: Task) -> str:
        """The task, its target's code, the tests that name it, and the settings. The rest changes with every commit."""
        text = decode(self._repo.read(self._tree, task.path) or b"") if task.path else ""
        target = locate(task.path, text, task.id)
        tests = self._tests_naming(task.symbol.rpartition(".")[2]) if task.symbol else {}
        tests.pop(task.path, None)
        return hashlib.sha256(json.dumps([task.id, target and target.code, tests, self._settings]).encode()).hexdigest()

    def _tests_naming(self, name: str) -> dict[str, tuple[str, str]]:
        search = ("grep", "--cached", "--no-color", "--no-recurse-submodules", "-lzIwF", "-e", name)
        paths = [path for path in nul_split(self._repo.raw(*search, accept=(0, 1))) if is_test_file(path)]
        return self._repo.entries(self._tree, paths) if paths else {}
