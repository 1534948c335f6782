"""What a path says about its file."""

import re
from collections.abc import Sequence

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|spec|\.github|\.ci)/|(?:^|/)(?:test_[^/]*|conftest\.py|tests?\.\w+)$"
    r"|(?:[._](?:test|spec)|Tests?)\.\w+$"
    r"|(?:^|/)(?:pytest\.ini|tox\.ini|noxfile\.py|(?:jest|vitest)\.config\.\w+|\.gitlab-ci\.yml)$"
)


def is_test_file(path: str) -> bool:
    """Tests, their configuration, or CI."""
    return bool(_TEST_FILE.search(path))


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown", ".mdx"))


def is_document(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown", ".rst", ".adoc"))


def is_below(path: str, places: Sequence[str]) -> bool:
    """Whether a path is, or is in, one of some files and folders. None of them means everywhere."""
    return not places or any(place in (".", path) or path.startswith(f"{place}/") for place in places)


def is_changelog(path: str) -> bool:
    return bool(re.search(r"(?i)(?:^|/)(?:change(?:s|log)|history|news|release[_-]?notes)(?:\.(?:md|rst|txt))?$", path))
