"""The checkout in which candidates run. There is one for each working tree, and it is reused."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from bot.core.settings import cache_folder
from bot.git.repo import GitError, Repo, nul_split, run_git
from bot.git.trees import ignored_paths
from bot.verify.ignored import Ignored, mirror, remove, survey
from bot.verify.installed import link_modules

# An LFS file that the user has not fetched stays a pointer, as it is in their checkout.
_NO_DOWNLOADS = ("lfs.url=file:///dev/null", "lfs.skipDownloadErrors=true")
_PLAIN = ("core.sparseCheckout", "core.fsmonitor", "core.splitIndex", "core.ignoreStat", "submodule.recurse")


class Scratch:
    """The checkout in which tests run. It is outside the project, where runners cannot find the project's files."""

    def __init__(self, repo: Repo, readable: Sequence[str], *, copies_dependencies: bool) -> None:
        """Links to dependencies are safe only where a sandbox keeps them from being written."""
        self.repo = repo
        self._copies_dependencies = copies_dependencies
        self._up_to_date: set[str] = set()
        self._readable = {repo.root / os.path.normpath(path) for path in readable}
        checkouts = cache_folder().resolve() / "checkouts"
        self.home = checkouts / hashlib.sha256(os.fsencode(repo.git_dir)).hexdigest()[:16]
        self.root = self.home / "tree" / (repo.root.name or "root")
        self._git_dir = repo.state / "checkout"
        self.index = self._git_dir / "index"
        self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        (self.home / "owner").write_bytes(os.fsencode(repo.git_dir))
        for owner in checkouts.glob("*/owner"):
            with suppress(FileNotFoundError):
                if (path := owner.read_bytes()) and not os.path.exists(path):
                    remove(owner.parent)
        for lock in self._git_dir.glob("*.lock"):  # of a killed run; this one holds the bot's own lock
            lock.unlink()

    def git(self, *arguments: str) -> bytes:
        """Git with the user's configuration and objects, but the scratch files and an index of their own."""
        return _git(self.root, self._git_dir, self.index, *arguments)

    def check_out(self, tree: str, caches: Sequence[str] = ()) -> None:
        """Leaves exactly the files of `tree`, and the build caches that match the patterns."""
        for name in ("refs", *(["reftable"] if (self.repo.common_dir / "reftable").exists() else [])):
            (self._git_dir / name).mkdir(parents=True, exist_ok=True)
        if (keys := self.repo.git_dir / "git-crypt").is_dir() and not (self._git_dir / keys.name).is_symlink():
            (self._git_dir / keys.name).symlink_to(keys)
        (self._git_dir / "commondir").write_bytes(os.fsencode(self.repo.common_dir) + b"\n")
        head = self.repo.branch()
        (self._git_dir / "HEAD").write_bytes(os.fsencode(f"ref: {head}\n" if head else f"{self.repo.head()}\n"))
        remove(self.root / ".git")
        # Large copies stay from run to run, since bringing them up to date costs less than making them.
        kept = [*caches, *(re.sub(r"[][*?\\ ]", r"\\\g<0>", f"/{path}") for path in self._kept_copies(caches))]
        try:
            self._fill(self.root, self._git_dir, self.repo.root, tree, kept)
        except GitError:  # whatever a test or a crash has left, start afresh
            remove(self.root)
            self._up_to_date.clear()
            for index in self._git_dir.glob("index*"):
                index.unlink()
            self._fill(self.root, self._git_dir, self.repo.root, tree, caches)

    def _fill(self, folder: Path, git_dir: Path, original: Path, tree: str, caches: Sequence[str]) -> None:
        name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
        index = self._git_dir / ("index" if folder == self.root else f"index-{name}")
        folder.mkdir(parents=True, exist_ok=True)
        _git(folder, git_dir, index, "read-tree", "--reset", "-u", tree)
        _git(folder, git_dir, index, "clean", "-qffdx", *(f"--exclude={pattern}" for pattern in caches))
        if (folder / ".gitmodules").exists():
            for entry in nul_split(_git(folder, git_dir, index, "ls-files", "--stage", "-z")):
                details, path = entry.split("\t", 1)
                if details.startswith("160000") and (original / path / ".git").exists():
                    module = os.fsdecode(run_git(original / path, "rev-parse", "--absolute-git-dir")).strip()
                    self._fill(folder / path, Path(module), original / path, details.split()[1], caches)

    def take_changes(self, tree: str, paths: Sequence[str]) -> str:
        """The tree with what a hook did to some files, and with any others that it staged in its own repository."""
        theirs, staged = self.root / ".git/index", []
        if is_intact := theirs.is_file() and theirs.resolve() == theirs:
            compare = ("diff-index", "--cached", "--name-only", "--no-renames", "-z", tree)
            staged = nul_split(_git(self.root, self._git_dir, theirs, *compare))
        self.git("update-index", "--add", "--remove", "--", *paths, *staged)
        if is_intact:
            theirs.unlink()
            shutil.copy2(self.index, theirs)
        return self.git("write-tree").decode().strip()

    @cached_property
    def ignored(self) -> dict[str, Ignored]:
        """The ignored things that tests may need."""
        paths = (path for path in ignored_paths(self.repo) if not self.home.is_relative_to(self.repo.root / path))
        return {path: found for path in paths if (found := survey(self.repo.root / path, self._readable))}

    def _needed(self, caches: Sequence[str]) -> dict[str, Ignored]:
        """Build caches are left out, since the scratch checkout has its own."""
        return {path: found for path, found in self.ignored.items() if not any(map(Path(path).match, caches))}

    def _kept_copies(self, caches: Sequence[str]) -> set[str]:
        return {path for path, found in self._needed(caches).items() if not found.is_small and self._copies(found)}

    def _copies(self, found: Ignored) -> bool:
        return self._copies_dependencies if found.original in found.installed else found.can_be_copied

    @property
    def installed(self) -> list[Path]:
        return [folder for found in self.ignored.values() for folder in found.installed]

    def needed_ignored(self, caches: Sequence[str]) -> list[Path]:
        return [found.original for found in self._needed(caches).values()]

    def copy_ignored(self, caches: Sequence[str] = ()) -> dict[str, Path]:
        """Copies the small ignored things. Returns the large ones, such as `.venv`, to be mounted or provided."""
        large, kept = {}, self._kept_copies(caches)
        for path, found in self._needed(caches).items():
            copy = self.root / path
            if (os.path.lexists(copy) and path not in kept) or not copy.parent.is_dir() or not found.original.exists():
                continue
            if found.is_small:
                mirror(found.original, copy, found.secrets)
            else:
                large[path] = found.original.resolve()
        return large

    def secrets_in(self, large: Iterable[str]) -> list[Path]:
        """What a sandbox must cover up if it mounts these."""
        return [secret for path in large for secret in self.ignored[path].secrets]

    def provide(self, large: Iterable[str]) -> list[str]:
        """Copies or links what cannot be mounted. Returns what is too large for that."""
        withheld = []
        for path in large:
            found, copy = self.ignored[path], self.root / path
            linked = () if self._copies_dependencies else found.installed
            if found.original in linked and copy.name == "node_modules":
                link_modules(found.original, copy)
            elif found.original not in linked and not self._copies(found):
                withheld.append(path)
            elif path not in self._up_to_date or not copy.exists():
                mirror(found.original, copy, found.secrets, linked)
            if found.original in found.installed:  # too many files to compare before every run
                self._up_to_date.add(path)
        return withheld

    def now(self) -> int:
        """A time by the file system's own clock, which is later than that of every write so far."""
        clock = self.home / "clock"
        clock.touch()
        before = clock.stat().st_ctime_ns
        while (now := clock.stat().st_ctime_ns) == before:
            time.sleep(0.001)
            clock.touch()
        return now

    def written_since(self, moment: int) -> frozenset[str]:
        """The tracked files that are gone or were written, even if the write was undone."""
        root, found = os.fsencode(self.root) + b"/", []
        for path in self.git("ls-files", "-z").split(b"\0")[:-1]:
            try:
                is_written = os.lstat(root + path).st_ctime_ns >= moment
            except OSError:
                is_written = True
            if is_written:
                found.append(os.fsdecode(path))
        return frozenset(found)


def _git(folder: Path, git_dir: Path, index: Path, *arguments: str) -> bytes:
    env = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(index)}
    settings = [*(f"{name}=false" for name in _PLAIN), *_NO_DOWNLOADS]
    return run_git(folder, *(word for setting in settings for word in ("-c", setting)), *arguments, env=env)
