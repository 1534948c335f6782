"""Builds trees in private indexes, so that the user's own is never touched."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from bot.edit.change import FileEdit, replay
from bot.edit.diff import unified_diff
from bot.errors import Rejected
from bot.git.repo import GitError, Repo, nul_join, nul_split
from bot.git.state import temporary_folder
from bot.text import decode

MAX_UNTRACKED_BYTES = 20_000_000


@contextmanager
def _index_copy(repo: Repo) -> Iterator[Path]:
    with temporary_folder(repo) as folder:
        if repo.index.exists():
            shutil.copy2(repo.index, folder / "index")  # git needs its time to notice same-second edits
        yield folder / "index"


def staged_tree(repo: Repo) -> str:
    with _index_copy(repo) as index:
        return repo.run("write-tree", index=index)


def ignored_paths(repo: Repo) -> list[str]:
    """The outermost files and folders that a snapshot leaves out as ignored."""
    outermost: list[str] = []
    for path in sorted(
        nul_split(repo.raw("ls-files", "-z", "--others", "--ignored", "--directory", *repo.exclusions()))
    ):
        if not (outermost and outermost[-1].endswith("/") and path.startswith(outermost[-1])):
            outermost.append(path)
    return [path.removesuffix("/") for path in outermost]


def snapshot(repo: Repo) -> str:
    """The working tree as it is now, with untracked files but not huge ones or nested repositories."""
    with _index_copy(repo) as index:
        changed = nul_split(repo.raw("diff-files", "--name-only", "-z", "--ignore-submodules=dirty", index=index))
        untracked = [
            path
            for path in nul_split(repo.raw("ls-files", "-z", "--others", *repo.exclusions(), index=index))
            if not path.endswith("/") and (repo.root / path).lstat().st_size <= MAX_UNTRACKED_BYTES
        ]
        update = ("-c", "core.safecrlf=false", "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        repo.raw(*update, index=index, stdin=nul_join(changed + untracked))
        return repo.run("write-tree", index=index)


def edited_tree(repo: Repo, tree: str, edits: Sequence[FileEdit]) -> str:
    """`tree` with the edits, each applied by git as one file's unified diff. Raises `Rejected`."""
    return _edited_tree(repo, tree, tuple(edits))


@lru_cache(maxsize=16)  # `tree` is an object id, so the answer never changes
def _edited_tree(repo: Repo, tree: str, edits: tuple[FileEdit, ...]) -> str:
    contents = repo.read_all(tree, [edit.path for edit in edits])
    with temporary_folder(repo) as folder:
        index = folder / "index"
        repo.raw("read-tree", tree, index=index)
        for edit in edits:
            old = contents[edit.path]
            new = contents[edit.path] = replay(edit, old)
            if new == old:
                continue
            patch = unified_diff(edit.path, old, new)
            apply = ("apply", "--cached", "--whitespace=nowarn", "--no-ignore-whitespace")
            try:
                repo.raw(*apply, "--check", index=index, stdin=patch)
            except GitError as error:
                raise Rejected(f"the diff does not apply: {error}") from error
            repo.raw(*apply, index=index, stdin=patch)
        return repo.run("write-tree", index=index)


def changed_paths(repo: Repo, old: str, new: str) -> list[str]:
    return nul_split(repo.raw("diff-tree", "-r", "--name-only", "--no-renames", "-z", old, new))


def edits_between(repo: Repo, old: str, new: str) -> list[FileEdit]:
    paths = changed_paths(repo, old, new)
    versions = [repo.read_all(tree, paths) for tree in (old, new)]
    before, after = ({path: None if data is None else decode(data) for path, data in v.items()} for v in versions)
    return [FileEdit(path, before[path], after[path]) for path in paths]


def tree_diff(repo: Repo, old: str, new: str) -> str:
    return repo.raw("-c", "core.quotePath=false", "diff-tree", "-p", old, new).decode("utf-8", "replace")
