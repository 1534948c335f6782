"""Where a project keeps the tests of a file."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import PurePosixPath

_NAMED = re.compile(r"test_.+\.py|.+_test\.py|.+[._-](?:test|spec)\.[cm]?[jt]sx?")
_SUBJECT = re.compile(r"^(test_)?.+?((?:[._-](?:test|spec))?\.\w+)$")


def test_file_for(path: str, files: Collection[str]) -> tuple[str, str | None]:
    """Its path, which may be new, and an existing test file to take the style from."""
    file = PurePosixPath(path)
    stem = file.parent.name if file.stem in ("__init__", "index") and file.parent.name not in ("", "src") else file.stem
    is_python = file.suffix == ".py"
    tests = [PurePosixPath(other) for other in files if other.endswith(".py") == is_python]
    in_folder = [
        t for t in tests if {"test", "tests", "__tests__"} & set(t.parts) and re.search(r"\.[cm]?[jt]s$", t.name)
    ]
    tests = [test for test in tests if _NAMED.fullmatch(test.name)] or in_folder
    if not tests:
        return str(
            PurePosixPath("tests", f"test_{stem}.py") if is_python else file.with_suffix(f".test{file.suffix}")
        ), None

    def name_like(test: PurePosixPath) -> str:
        return _SUBJECT.sub(lambda match: f"{match[1] or ''}{stem.lstrip('_')}{match[2]}", test.name)

    def nearness(test: PurePosixPath) -> int:
        return len(set(test.parent.parts) & set(file.parent.parts))

    if own := [test for test in tests if test.name == name_like(test)]:
        return (found := str(max(own, key=nearness))), found
    folders = Counter(test.parent for test in tests)
    sample = max(tests, key=lambda test: (test.suffix == file.suffix, nearness(test), folders[test.parent]))
    lies_beside = not {"test", "tests", "__tests__", "spec"} & set(sample.parent.parts)
    return str((file.parent if lies_beside else sample.parent) / name_like(sample)), str(sample)
