"""Runs commands in the scratch checkout, inside the sandbox if there is one. Tests and git hooks both go through it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from bot.core.deadline import Deadline
from bot.core.errors import BotError
from bot.core.process import Finished, Limits, run_limited
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.core.text import one_line
from bot.git.stand_in import BORROWED, create_stand_in
from bot.languages.javascript.yarn import MAP_FILES, relocated
from bot.languages.registry import DRIVER_FOLDERS
from bot.verify.ignored import remove
from bot.verify.installed import writable_spots
from bot.verify.project import Project
from bot.verify.sandbox.base import Sandbox, SandboxPolicy, toolchain_paths
from bot.verify.sandbox.choice import find_sandbox, sandbox_advice
from bot.verify.scratch import Scratch


class Containment:
    def __init__(self, project: Project, settings: Settings, progress: Progress, deadline: Deadline) -> None:
        self.project, self.settings = project, settings
        self._progress = progress
        self._deadline = deadline
        self._large: dict[str, Path] = {}  # the ignored things that the checkout has no copy of
        self._withheld: set[str] = set()

    @cached_property
    def scratch(self) -> Scratch:
        return Scratch(self.project.repo, self.settings.test_reads, copies_dependencies=not self.sandbox)

    @cached_property
    def sandbox(self) -> Sandbox | None:
        sandbox, reason = find_sandbox(self.settings.sandbox)
        if not sandbox:
            self._progress.note(f"no sandbox: {reason}. Model-written code runs with your rights.")
        return sandbox

    @property
    def _mounts(self) -> bool:
        return bool(self.sandbox and self.sandbox.mounts)

    @property
    def root(self) -> Path:
        """Where commands find the checkout. Mounted over the user's own, it serves paths that name that one too."""
        return self.project.repo.root if self._mounts else self.scratch.root

    @property
    def reports(self) -> Path:
        """A folder that commands may write to, emptied at each checkout."""
        return self.scratch.home / "tmp" / "run"

    @property
    def cache(self) -> Path:
        """A folder that commands may write to, and that is kept."""
        return self.scratch.home / "cache"

    @property
    def _stand_ins(self) -> Path:
        return self.scratch.home / "tmp" / "s"  # short, since a Unix socket's path has at most 104 bytes

    def check_out(self, tree: str, caches: Sequence[str] = ()) -> None:
        """`caches` are patterns for the build products that stay, and that are not taken from the user."""
        scratch, repo = self.scratch, self.project.repo
        scratch.check_out(tree, caches)
        self._large = scratch.copy_ignored(caches)
        create_stand_in(repo, scratch.root, scratch.index, is_mounted=self._mounts)
        remove(self.reports.parent)
        for folder in (self.reports, self.cache, self._stand_ins):
            folder.mkdir(parents=True, exist_ok=True)
        if self._mounts:
            return
        for path in sorted(set(scratch.provide(self._large)) - self._withheld):
            self._progress.note(f"tests do not get {path}, which is too large to copy; test_reads copies it anyway")
            self._withheld.add(path)
        for file in (scratch.root / name for name in MAP_FILES if name in scratch.ignored):
            text = (repo.root / file.name).read_text("utf-8")
            remove(file)
            file.write_text(relocated(text, repo.root, scratch.root), "utf-8")

    def run(
        self, script: str, folder: str, env: Mapping[str, str], seconds: float, readable: Sequence[Path] = ()
    ) -> Finished:
        """Runs a shell script in a folder of the checkout."""
        command, limits = ["/bin/sh", "-c", script], Limits(seconds, self.settings.test_memory, self._deadline)
        with writable_spots(self._large if self._mounts else {}, self.cache) as spots:
            if self.sandbox:
                policy = self._policy(folder, [*readable, *toolchain_paths(env, script)], spots)
                command = self.sandbox.wrap(command, policy)
            finished = run_limited(command, self.scratch.root / folder, env, limits, self.reports / ".output")
        if self.sandbox and self.sandbox.failed_to_start(finished.output):
            raise BotError(f"the sandbox could not start: {one_line(finished.output, 200)}", "Set --sandbox off.")
        return finished

    def advice(self, failure: str) -> str:
        return sandbox_advice(failure, self.project.repo.root, self._stand_ins) if self.sandbox else ""

    def _policy(self, folder: str, tools: Sequence[Path], spots: Mapping[str, Path]) -> SandboxPolicy:
        repo, root, interpreter = self.project.repo, self.root, self.project.interpreter(folder)
        tools = [*tools, *(interpreter.paths if interpreter else ())]
        readable = [*DRIVER_FOLDERS, *(path for path in tools if not path.is_relative_to(repo.root))]
        readable += [repo.root / Path(path).expanduser() for path in self.settings.test_reads]
        writable = {root: self.scratch.root, self.reports: self.reports, self.cache: self.cache}
        writable |= {root / path: own for path, own in spots.items()}
        objects, withheld = repo.common_dir / "objects", [repo.common_dir, repo.root]
        if self._mounts:
            read_only = {root / path: original for path, original in (self._large | {BORROWED: objects}).items()}
            withheld = [path for path in withheld if not path.is_relative_to(root)]
            withheld += [
                path for path in self.scratch.secrets_in(self._large) if path.exists() and not path.is_symlink()
            ]
        else:
            read_only = {path: path for path in (objects, *self.scratch.installed)}
        ports = [int(port) for port in self.settings.test_ports]
        return SandboxPolicy(root / folder, self._stand_ins, writable, readable, read_only, withheld, ports)
