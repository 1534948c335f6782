"""Builds trees in private indexes, so that the user's own is never touched."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bot.git.repo import Repo, nul_join, nul_split
from bot.git.state import temporary_folder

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


def with_files(repo: Repo, tree: str, files: Mapping[str, bytes]) -> str:
    """`tree` with other contents in some of its files. It is quick however many they are."""
    if not files:
        return tree
    with temporary_folder(repo) as folder:
        for number, data in enumerate(files.values()):
            (folder / str(number)).write_bytes(data)
        names = b"".join(bytes(folder / str(number)) + b"\n" for number in range(len(files)))
        blobs = repo.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names).split()
        old, index = repo.entries(tree, list(files)), folder / "index"
        entries = (f"{old[path][0]} {blob}\t{path}" for path, blob in zip(files, blobs, strict=True))
        repo.raw("read-tree", tree, index=index)
        repo.raw("update-index", "-z", "--index-info", index=index, stdin=nul_join(entries))
        return repo.run("write-tree", index=index)


def changed_paths(repo: Repo, old: str, new: str) -> list[str]:
    return nul_split(repo.raw("diff-tree", "-r", "--name-only", "--no-renames", "-z", old, new))


def tree_diff(repo: Repo, old: str, new: str) -> str:
    return repo.raw("-c", "core.quotePath=false", "diff-tree", "-p", old, new).decode("utf-8", "replace")
