"""Writes the unified diff of one file."""

import difflib
import io
import os

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from bot.core.errors import Rejected


def unified_diff(path: str, old: bytes | None, new: bytes | None) -> bytes:
    """A diff that `git apply` reads. None stands for a file that does not exist."""
    names = [b"/dev/null" if data is None else _quoted(side + path) for side, data in (("a/", old), ("b/", new))]
    before, after = (io.BytesIO(data or b"").readlines() for data in (old, new))
    lines = difflib.diff_bytes(difflib.unified_diff, before, after, names[0], names[1])
    patch = b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
    try:
        files = PatchSet(patch.decode("latin-1"))
    except UnidiffParseError as error:
        raise Rejected(f"the edit makes no valid diff: {error}") from error
    if len(files) != 1:
        raise Rejected(f"the edit makes a diff of {len(files)} files, not of one")
    return patch


def text_diff(path: str, old: str, new: str) -> str:
    return unified_diff(path, old.encode("utf-8", "replace"), new.encode("utf-8", "replace")).decode()


def _quoted(name: str) -> bytes:
    raw = os.fsencode(name)
    escaped = b"".join(bytes([c]) if 32 < c < 127 and c not in b'"\\' else b"\\%03o" % c for c in raw)
    return raw if escaped == raw else b'"' + escaped + b'"'
