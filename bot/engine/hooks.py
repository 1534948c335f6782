"""Runs the user's git hooks around a commit, as `git commit` would."""

import os
import shutil
import subprocess
from pathlib import Path

from bot.core.errors import Undeliverable
from bot.core.text import one_line
from bot.git.repo import Repo, nul_split
from bot.git.state import temporary_folder
from bot.verify.environment import IN_SCRATCH, users_environment
from bot.verify.project import RUNNERS
from bot.verify.scratch import Scratch


class Hooks:
    """The user's hooks. Those before the commit run in the scratch checkout, where they cannot harm work."""

    def __init__(self, repo: Repo, scratch: Scratch) -> None:
        self._repo = repo
        self._scratch = scratch
        self._folder = repo.root / repo.run("rev-parse", "--git-path", "hooks")

    def _installed(self, *names: str) -> list[str]:
        return [name for name in names if os.access(self._folder / name, os.X_OK)]

    def _run(self, name: str, folder: Path, *arguments: str) -> str | None:
        """The hook's output if it fails."""
        done = subprocess.run(
            ["/bin/sh", "-c", '"$0" "$@"', str(self._folder / name), *arguments],
            cwd=folder,
            env=users_environment() | IN_SCRATCH | {"GIT_EDITOR": ":"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        output = done.stdout.decode("utf-8", "replace")
        return f"the {name} hook refused the commit: {one_line(output[-400:], 400)}" if done.returncode else None

    def before_commit(self, tree: str, paths: list[str], message: str) -> tuple[str, str]:
        """The tree and the message as the hooks leave them. Raises `Undeliverable` if one refuses."""
        if not self._installed("pre-commit", "prepare-commit-msg", "commit-msg"):
            return tree, message
        self._check_out(tree)
        if self._installed("pre-commit"):
            tree = self._pre_commit(tree, paths)
        with temporary_folder(self._repo) as folder:
            file = folder / "COMMIT_EDITMSG"
            file.write_text(message, "utf-8", "replace")
            for name in self._installed("prepare-commit-msg", "commit-msg"):
                source = ["message"] if name == "prepare-commit-msg" else []
                if refusal := self._run(name, self._scratch.root, str(file), *source):
                    raise Undeliverable(refusal)
            return tree, file.read_text("utf-8", "replace")

    def _check_out(self, tree: str) -> None:
        repo, scratch = self._repo, self._scratch
        scratch.check_out(tree)
        # A copy of the user's build products would later pass for the scratch checkout's own.
        built = [pattern for runner in RUNNERS for pattern in runner.caches]
        scratch.provide({path: large for path, large in scratch.copy_ignored().items() if Path(path).name not in built})
        scratch.join_repository()
        # A hook's own configuration may not be committed yet.
        for path in nul_split(repo.raw("ls-files", "-z", "--cached", "--others", "--directory", "--exclude-standard")):
            is_dotfile = path.startswith(".") and "/" not in path and (repo.root / path).is_file()
            if is_dotfile and not os.path.lexists(scratch.root / path):
                shutil.copy(repo.root / path, scratch.root / path)

    def _pre_commit(self, tree: str, paths: list[str]) -> str:
        """Runs the pre-commit hook. If it fails after changing files, as formatters do, it runs again on the result."""
        for _ in range(3):
            refusal = self._run("pre-commit", self._scratch.root)
            self._scratch.git("update-index", "--add", "--remove", "--", *paths)
            tree, previous = self._scratch.git("write-tree").decode().strip(), tree
            if not refusal:
                return tree
            if tree == previous:
                break
        raise Undeliverable(refusal)

    def after_commit(self) -> None:
        for name in self._installed("post-commit"):
            self._run(name, self._repo.root)
