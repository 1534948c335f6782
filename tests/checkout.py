"""A real git repository in which the real command runs."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.scripted import fenced

STUB = '''\
def double(n):
    return n * 2


def slug(title):
    """A title as part of a URL."""
    # TODO(bot): lower-case it and join its words with dashes
    raise NotImplementedError


def shout(text):
    return text.upper()
'''
TESTS = """\
from words import double, slug


def test_double():
    assert double(2) == 4


def test_slug():
    assert slug("A b") == "a-b"
"""
RIGHT_LINE = '    return "-".join(title.lower().split())\n'
SOLVED = STUB.replace(STUB[STUB.index("    # TODO") : STUB.index("\n\ndef shout")], RIGHT_LINE)
RIGHT = fenced(f"def slug(title):\n{RIGHT_LINE}")
WRONG = fenced("def slug(title):\n    return title\n")
BASICS = {
    ".gitignore": "__pycache__/\n.venv/\n",
    "pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload -p no:cacheprovider\n",  # starts faster
}


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def tasks(self):
        return json.loads(self.out)["tasks"]

    @property
    def task(self):
        assert len(self.tasks) == 1, self
        return self.tasks[0]


class Checkout:
    def __init__(self, root: Path):
        self.root = root

    def init(self):
        self.root.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        return self

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="Work"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", message)

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.root / ".git/hooks" / name).chmod(0o755)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD").strip()

    @property
    def status(self):
        return self.git("status", "--porcelain")

    def state(self):
        """Everything that a user could lose."""
        files = [path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts]
        contents = {str(path.relative_to(self.root)): (path.read_bytes(), path.stat().st_mode) for path in files}
        return contents, self.git("ls-files", "--stage"), self.git("for-each-ref"), self.head

    def start(self, *arguments, cwd=".", **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [str(Path(sys.executable).with_name("bot")), *arguments]
        return subprocess.Popen(command, cwd=self.root / cwd, text=True, **(pipes | options))

    def bot(self, *arguments, **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate(timeout=600)
        assert "Traceback (most recent call last):\n  File" not in err, err
        return Ran(process.returncode, out, err)

    def apply(self, *arguments, **options):
        return self.bot("apply", "--json", *arguments, **options)
