"""The user's repository, read through git's own commands."""

import glob
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from bot.core.errors import BotError

try:
    import git
except ImportError as missing:
    raise BotError("git was not found", "Install git and put it on PATH.") from missing

# What git exports to hooks. Passed on, these would aim other checkouts' commands at the pending commit.
HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
LEAST_VERSION = (2, 31)  # for `ls-files --deduplicate` and GIT_CONFIG_COUNT
_OBJECT_ID = re.compile("[0-9a-f]{40,64}")
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


class GitError(BotError):
    """A git command failed."""


def run_git(
    folder: Path,
    *arguments: str,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    accept: tuple[int, ...] = (0,),
) -> bytes:
    with tempfile.TemporaryFile() as stream:
        stream.write(stdin)
        stream.seek(0)
        status, output, errors = git.Git(folder).execute(
            ["git", "--literal-pathspecs", *arguments],
            istream=stream,
            env=env,
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
        )
    if status not in accept:
        command = next(word for word in arguments if word[0] != "-" and "=" not in word)
        raise GitError(f"git {command} failed: {errors.strip()}", "Put that right and run the bot again.")
    return bytes(output)


def nul_split(output: bytes) -> list[str]:
    return [entry for entry in os.fsdecode(output).split("\0") if entry]


def nul_join(entries: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(entry) + b"\0" for entry in entries)


@cache
def _require_version() -> None:
    version = git.Git().version_info
    if version[:2] < LEAST_VERSION:
        found, least = (".".join(map(str, numbers)) for numbers in (version, LEAST_VERSION))
        raise BotError(f"git {found} is too old", f"Install git {least} or later.")


class Repo:
    def __init__(self, folder: Path | None = None) -> None:
        """Opens the repository around `folder`, and clears git's hook variables from this process."""
        folder = folder or Path.cwd()
        _require_version()
        places = ("--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "index")
        try:
            found = os.fsdecode(run_git(folder, "rev-parse", *places)).removesuffix("\n").split("\n")
        except GitError as error:
            if "not a git repository" not in str(error):
                raise
            raise BotError(f"{folder} is not in a git repository", "Change to one, or run `git init`.") from error
        # In a hook, `index` is that of the pending commit.
        self.root, self.git_dir, self.common_dir, self.index = ((folder / path).resolve() for path in found)
        self.state = self.git_dir / "bot"
        self._read_for_good = lru_cache(maxsize=16)(self._read_all)
        for name in HOOK_VARIABLES:
            os.environ.pop(name, None)

    def raw(
        self, *arguments: str, index: Path | None = None, stdin: bytes = b"", accept: tuple[int, ...] = (0,)
    ) -> bytes:
        env = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.root), "GIT_OPTIONAL_LOCKS": "0"}
        env["GIT_INDEX_FILE"] = str(index or self.index)
        return run_git(self.root, *arguments, env=env, stdin=stdin, accept=accept)

    def run(self, *arguments: str, index: Path | None = None, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*arguments, index=index, stdin=stdin)).removesuffix("\n")

    def optional(self, *arguments: str) -> str | None:
        """The output of a command that exits with 1 when it has no answer."""
        return os.fsdecode(self.raw(*arguments, accept=(0, 1))).removesuffix("\n") or None

    def head(self) -> str | None:
        return self.optional("rev-parse", "--quiet", "--verify", "HEAD")

    def branch(self) -> str | None:
        """The full name of the current branch, or None when HEAD is detached."""
        return self.optional("symbolic-ref", "--quiet", "HEAD")

    def resolve(self, revision: str) -> str:
        commit = self.optional("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        if not commit:
            raise BotError(f"`{revision}` is no commit of this repository", "Check the name, or fetch it.")
        return commit

    def tree(self, commit: str) -> str:
        return self.run("rev-parse", f"{commit}^{{tree}}")

    def read(self, tree: str, path: str) -> bytes | None:
        """A file of a tree or commit. An empty `tree` means the index."""
        return self.read_all(tree, [path])[path]

    def read_all(self, tree: str, paths: Sequence[str]) -> dict[str, bytes | None]:
        if len(paths) == 1 and _OBJECT_ID.fullmatch(tree):
            return dict(self._read_for_good(tree, (paths[0],)))
        return self._read_all(tree, paths)

    def _read_all(self, tree: str, paths: Sequence[str]) -> dict[str, bytes | None]:
        entries = self.entries(tree, paths)
        blobs = {path: oid for path, (mode, oid) in entries.items() if mode.startswith("100")}
        output = self.raw("cat-file", "--batch", stdin="".join(f"{oid}\n" for oid in blobs.values()).encode())
        found: dict[str, bytes | None] = dict.fromkeys(paths)
        position = 0
        for path in blobs:
            start = output.index(b"\n", position) + 1
            position = start + int(output[position:start].split()[2]) + 1
            found[path] = output[start : position - 1]
        return found

    def entries(self, tree: str, paths: Sequence[str] = ()) -> dict[str, tuple[str, str]]:
        """The mode and object id of some files, or of all, in a tree or (for "") the index."""
        command = ("ls-tree", "-r", "-z", tree) if tree else ("ls-files", "--stage", "-z")
        wanted = set(paths)
        found = {}
        for entry in nul_split(self.raw(*command, "--", *(paths if len(paths) < 200 else ()))):
            details, path = entry.split("\t", 1)
            if not wanted or path in wanted:
                found[path] = (details.split()[0], details.split()[2 if tree else 1])
        return found

    def files(self) -> list[str]:
        """Every file that git does not ignore, tracked or not, outside installed dependencies."""
        listing = ("ls-files", "-z", "--cached", "--others", "--deduplicate", *self.exclusions())
        return nul_split(self.raw(*listing))

    def exclusions(self) -> list[str]:
        """Options for `ls-files`. Installed dependencies count as ignored, even where nobody has told git so."""
        folders = nul_split(self.raw("ls-files", "-z", "--others", "--directory", "--exclude-standard"))
        environments = [f"/{glob.escape(path)}" for path in folders if (self.root / path / "pyvenv.cfg").exists()]
        patterns = ["__pycache__/", "node_modules", "*.egg-info/", *environments]
        return ["--exclude-standard", *(f"--exclude={pattern}" for pattern in patterns)]

    def store(self, data: bytes) -> str:
        return self.run("hash-object", "-w", "--stdin", stdin=data)

    def grep(self, pattern: str, paths: Sequence[str] = ()) -> list[str]:
        """The text files that git does not ignore and that match an extended pattern, in any case."""
        search = ("grep", "--no-color", "-l", "-z", "-I", "-i", "-E", "--no-recurse-submodules", "-e", pattern)
        found = nul_split(self.raw(*search, "--untracked", "--", *paths, accept=(0, 1)))
        # `--untracked` also passes over tracked files that an ignore rule matches.
        forced = nul_split(self.raw("ls-files", "-z", "-c", "-i", "--exclude-standard", "--", *paths))
        for start in range(0, len(forced), 500):
            found += nul_split(self.raw(*search, "--", *forced[start : start + 500], accept=(0, 1)))
        return sorted(set(found))

    def with_attribute(self, paths: Sequence[str], *attributes: str) -> set[str]:
        found = nul_split(self.raw("check-attr", "-z", "--stdin", *attributes, stdin=nul_join(paths)))
        return {path for path, value in zip(found[::3], found[2::3], strict=False) if value in ("set", "true")}

    def operation(self) -> str | None:
        """The merge, rebase or the like that is in progress."""
        return next((name for file, name in _OPERATIONS.items() if (self.git_dir / file).exists()), None)

    def require_idle(self) -> None:
        if operation := self.operation():
            ending = "git bisect reset" if operation == "bisect" else f"git {operation} --abort"
            raise BotError(f"a {operation} is in progress", f"Finish it, or run `{ending}`, then run the bot.")
        if self.raw("ls-files", "--unmerged"):
            raise BotError("some files have unresolved conflicts", "Resolve and `git add` them first.")
