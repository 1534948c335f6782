"""A repository's files: which are its own work, and how one is read."""

import re
from collections.abc import Iterable

from bot.core.text import decode
from bot.git.repo import Repo
from bot.languages.registry import parse
from bot.languages.source import Source

MAX_FILE_BYTES = 2_000_000
_FOREIGN = re.compile(
    r"(?:^|/)(?:node_modules|vendor|_vendor|vendored|third[_-]party|site-packages|\.?venv|dist)/"
    r"|(?:\.min\.\w+|\.map|\.lock|-lock\.\w+|_pb2(?:_grpc)?\.pyi?|\.pb\.\w+|\.generated\.\w+|\.snap|\.patch|\.diff)$",
    re.IGNORECASE,
)
_DATA = (".ipynb", ".json", ".jsonl", ".csv", ".tsv", ".svg")


def is_foreign(path: str) -> bool:
    """Vendored or generated, going by its name."""
    return bool(_FOREIGN.search(path))


def own_files(repo: Repo, paths: Iterable[str]) -> list[str]:
    """The paths that are neither vendored, generated nor data, going by name and by .gitattributes."""
    paths = [path for path in paths if not is_foreign(path) and not path.lower().endswith(_DATA)]
    marked = repo.with_attribute(paths, "linguist-generated", "linguist-vendored")
    return [path for path in paths if path not in marked]


def source_in(repo: Repo, tree: str, path: str) -> Source:
    """A file of a tree, parsed. One that is not there comes out empty."""
    return parse(path, decode(repo.read(tree, path) or b""))
