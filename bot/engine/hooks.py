"""Runs the user's git hooks around a commit, as `git commit` would."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bot.core.errors import Undeliverable
from bot.core.text import one_line
from bot.git.hooks import configured_hooks, hook_stores
from bot.git.repo import nul_split
from bot.git.stand_in import configuration_variables, put_on_branch
from bot.verify.containment import Containment
from bot.verify.environment import IN_SCRATCH, users_environment
from bot.verify.ignored import mirror, remove
from bot.verify.project import RUNNERS
from bot.verify.sandbox.base import toolchain_paths

_BEFORE_COMMIT = ("pre-commit", "prepare-commit-msg", "commit-msg")
_STEERS_HOOKS = re.compile(r"SKIP|HUSKY|LEFTHOOK\w*|PRE_COMMIT_\w+|PREK_\w+|GIT_(?:AUTHOR|COMMITTER)_\w+|EMAIL")


class Hooks:
    """Those before the commit may run the edit, so they are contained as tests are."""

    def __init__(self, containment: Containment) -> None:
        self._containment = containment
        self._repo, self._scratch = containment.project.repo, containment.scratch
        self._folder = self._repo.root / self._repo.run("rev-parse", "--git-path", "hooks")

    def _commands(self, event: str, folder: Path) -> list[str]:
        """Those from git's configuration, and then the file in `folder`."""
        is_installed = os.access(self._folder / event, os.X_OK)
        return configured_hooks(self._repo, event) + [shlex.quote(str(folder / event))] * is_installed

    def before_commit(
        self, tree: str, paths: list[str], messages: Sequence[str], ref: str | None
    ) -> tuple[str, Sequence[str]]:
        """The last tree of some commits, and their messages, as the hooks leave them. Raises `Undeliverable`."""
        if not any(self._commands(event, self._folder) for event in _BEFORE_COMMIT):
            return tree, messages
        self._check_out(tree, ref)
        return self._pre_commit(tree, paths), [self._worded(message) for message in messages]

    def _worded(self, message: str) -> str:
        file = self._containment.reports / "COMMIT_EDITMSG"
        remove(file)  # the pre-commit hook may have left a link there
        file.write_text(message, "utf-8", "replace")
        if refusal := self._run("prepare-commit-msg", str(file), "message") or self._run("commit-msg", str(file)):
            raise Undeliverable(refusal)
        return message if file.is_symlink() else file.read_text("utf-8", "replace")

    def _check_out(self, tree: str, ref: str | None) -> None:
        repo, root = self._repo, self._scratch.root
        self._containment.check_out(tree, [pattern for runner in RUNNERS for pattern in runner.caches])
        if ref:
            put_on_branch(repo, root, ref)
        # A hook, and its configuration, may not be committed.
        if self._place and self._folder.is_dir() and not (root / self._place).exists():
            (root / self._place).parent.mkdir(parents=True, exist_ok=True)
            mirror(self._folder, root / self._place)
        for path in nul_split(repo.raw("ls-files", "-z", "--cached", "--others", "--directory", "--exclude-standard")):
            is_dotfile = path.startswith(".") and "/" not in path and (repo.root / path).is_file()
            if is_dotfile and not os.path.lexists(root / path):
                shutil.copy(repo.root / path, root / path)
        for variable, store in hook_stores().items():
            _imitate_store(store, self._containment.reports / variable)

    @property
    def _place(self) -> Path | None:
        """Of the hooks' folder within the checkout. None if it is outside the repository."""
        if self._folder.is_relative_to(self._repo.common_dir):
            return Path(".git/hooks")
        return self._folder.relative_to(self._repo.root) if self._folder.is_relative_to(self._repo.root) else None

    def _run(self, event: str, *arguments: str) -> str | None:
        """Why a hook refuses, if one does."""
        containment, stores = self._containment, hook_stores()
        env = containment.project.env | configuration_variables(self._repo) | {"GIT_EDITOR": ":"}
        env |= {name: value for name, value in os.environ.items() if _STEERS_HOOKS.fullmatch(name)}
        env |= {variable: str(containment.reports / variable) for variable in stores}
        if interpreter := containment.project.interpreter(""):
            env |= interpreter.environment(self._repo.root, "", containment.root, env)
        file = self._folder / event
        named = toolchain_paths({}, file.read_text("utf-8", "replace")[:10_000]) if file.is_file() else []
        readable = [self._folder, file.resolve(), *named, *stores.values()]
        for command in self._commands(event, containment.root / self._place if self._place else self._folder):
            script = f"{command} {shlex.join(arguments)}"
            done = containment.run(script, "", env, containment.settings.test_timeout, readable)
            if done.code or done.exceeded:
                output = containment.project.redactor.hidden(done.output)
                reason = f"it went over {done.exceeded}" if done.exceeded else one_line(output[-400:], 400)
                advice = containment.advice(output)
                return f"the {event} hook refused the commit: {reason}{advice and '; '}{advice}"
        return None

    def _pre_commit(self, tree: str, paths: list[str]) -> str:
        """Runs the pre-commit hook. If it fails after changing files, as formatters do, it runs again on the result."""
        for _ in range(3):
            refusal = self._run("pre-commit")
            tree, previous = self._scratch.take_changes(tree, paths), tree
            if not refusal:
                return tree
            if tree == previous:
                break
        raise Undeliverable(refusal)

    def after_commit(self) -> None:
        """The edit is the user's own code by now, and this hook runs in their checkout."""
        env = users_environment() | IN_SCRATCH
        for command in self._commands("post-commit", self._folder):
            subprocess.run(
                command, shell=True, cwd=self._repo.root, env=env, stdin=subprocess.DEVNULL, capture_output=True
            )


def _imitate_store(store: Path, copy: Path) -> None:
    """Links a store's installed hooks into a writable folder, since pre-commit and prek write locks beside them."""
    copy.mkdir()
    if (store / "db.db").exists():
        shutil.copy(store / "db.db", copy)
    for name in ("hooks", "repos", "tools"):
        if (store / name).is_dir():
            (copy / name).mkdir()
            for entry in filter(Path.is_dir, (store / name).iterdir()):
                (copy / name / entry.name).symlink_to(entry)
