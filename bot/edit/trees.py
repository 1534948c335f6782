"""Edits applied to git trees, and read back from them."""

from collections.abc import Sequence
from functools import lru_cache

from bot.core.change import Change, FileEdit
from bot.core.errors import Rejected
from bot.core.text import decode
from bot.edit.diff import unified_diff
from bot.edit.replay import replay
from bot.git.repo import GitError, Repo
from bot.git.state import temporary_folder
from bot.git.trees import changed_paths, tree_diff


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


def edits_between(repo: Repo, old: str, new: str) -> list[FileEdit]:
    paths = changed_paths(repo, old, new)
    versions = [repo.read_all(tree, paths) for tree in (old, new)]
    before, after = ({path: None if data is None else decode(data) for path, data in v.items()} for v in versions)
    return [FileEdit(path, before[path], after[path]) for path in paths]


def change_diff(repo: Repo, tree: str, change: Change) -> str:
    return tree_diff(repo, tree, edited_tree(repo, tree, change.edits))
