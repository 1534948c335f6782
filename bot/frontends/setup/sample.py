"""The repository that `bot demo` works on. It holds tasks and tests, and no answers."""

import os
import venv
from pathlib import Path

from bot.git.repo import HOOK_VARIABLES, Repo, run_git

REQUEST = "rename cnt to count_words"
FILES = {
    ".gitignore": "__pycache__/\n.venv/\n",
    "text.py": '''\
def slug(title):
    """A title as part of a URL."""
    # TODO(bot): lower-case it and join its words with dashes
    # slug("Hello Big World") == "hello-big-world"
    raise NotImplementedError


def cnt(text):
    return len(text.split())


def reading_minutes(text):
    return max(1, cnt(text) // 200)
''',
    "stats.py": """\
def mean(numbers):
    # FIXME(bot): return 0 for an empty list
    # mean([]) == 0
    return sum(numbers) / len(numbers)
""",
    "table.py": '''\
def parse_line(line):
    """The fields of one line of CSV."""
    # TODO(bot): keep a comma inside quotes in its field
    # parse_line('"a,b",c') == ["a,b", "c"]
    return line.split(",")
''',
    "test_sample.py": """\
import unittest

from stats import mean
from table import parse_line
from text import cnt, reading_minutes


class Sample(unittest.TestCase):
    def test_mean(self):
        self.assertEqual(mean([1, 2, 6]), 3)

    def test_plain_fields(self):
        self.assertEqual(parse_line("a,,c"), ["a", "", "c"])

    def test_words(self):
        self.assertEqual(cnt("one two"), 2)

    def test_reading_time(self):
        self.assertEqual(reading_minutes("word " * 600), 3)
""",
}
# The user may have no identity yet, and their signing key, hooks and ignore rules have no business here.
_GIT_CONFIG = {
    "user.name": "bot demo",
    "user.email": "demo@example.invalid",
    "commit.gpgsign": "false",
    "core.hooksPath": os.devnull,
    "core.excludesFile": os.devnull,
}


def build_sample(folder: Path) -> Repo:
    for name in HOOK_VARIABLES:  # or `git init` would act on the repository that they name
        os.environ.pop(name, None)
    run_git(folder, "init", "--quiet", "--initial-branch=main", env={"GIT_TEMPLATE_DIR": ""})
    repo = Repo(folder)
    for name, value in _GIT_CONFIG.items():
        repo.run("config", name, value)
    for path, text in FILES.items():
        (folder / path).write_text(text)
    venv.create(folder / ".venv", symlinks=True)  # so the tests have a Python, whatever PATH holds
    repo.run("add", "--all")
    repo.run("commit", "--quiet", "--message", "Add the sample")
    return repo
