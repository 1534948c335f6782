"""Reads the frames of a traceback, in any language, and keeps those in the repository."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from bot.verify.trace import Line

_FRAME = re.compile(
    r'File "(?P<python>[^"\n]+)", line (?P<python_line>\d{1,9})'
    r"|at (?:\S+/)?(?P<package>(?:[\w$]+\.)*)[\w$]+\.[\w$<>]+\((?P<java>\w+\.\w+):(?P<java_line>\d{1,9})\)"
    r"|(?:^|(?<=\())(?P<spaced>[^\s(:][^\n(:]{0,300}\.\w+):(?P<spaced_line>\d{1,9})(?=: in |:\d+\))"
    r"|(?<![^\s(\"'])(?P<other>[^\s(\"']{1,300}?\.\w+):(?P<other_line>\d{1,9})",
    re.MULTILINE,
)
_STANDARD = re.compile(r"(?i)/lib(?:64)?/python[\d.]*/|^node:|^/rustc/|/go[\d.]*/src/|/\.cargo/|/pkg/mod/")
_INSTALLED = re.compile(r"^(?:.*/)?(?:(?:site|dist)-packages|node_modules)/")


class Frames:
    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for path in paths:
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)

    def of(self, text: str, near: str = "") -> list[Line]:
        """The innermost first. Of files that fit equally, the one whose folder ends as `near` does is meant."""
        found = []
        for match in _FRAME.finditer(text):
            kind = next(kind for kind in ("python", "java", "spaced", "other") if match[kind])
            written = match[kind] if kind != "java" else match["package"].replace(".", "/") + match[kind]
            if path := self._resolve(unquote(written) if written.startswith("file:") else written, near):
                found.append((path, int(match[f"{kind}_line"])))
        is_python = any(path.endswith(".py") for path, _ in found)
        return list(dict.fromkeys(reversed(found) if is_python else found))

    def _resolve(self, written: str, near: str) -> str | None:
        """A path may be another machine's, or start in a package's folder. A library's counts only if it is ours."""
        written, installed = _INSTALLED.subn("", written.replace("\\", "/").removeprefix("./"))
        candidates = self._by_name.get(written.rpartition("/")[2], [])
        if installed:
            return next((path for path in candidates if f"/{path}".endswith(f"/{written}") and "/" in written), None)
        if _STANDARD.search(written):
            return None
        if whole := [path for path in candidates if f"/{written}".endswith(f"/{path}")]:
            return max(whole, key=len) if len(candidates) == 1 or "/" in written else _nearest(candidates, near)
        partial = [path for path in candidates if path.endswith(f"/{written}")]
        return _nearest(partial, near) if partial else None


def _nearest(paths: list[str], near: str) -> str:
    """Go names only the file, and its test only the package."""
    folders = {path: path.rpartition("/")[0] for path in paths}
    return max(paths, key=lambda path: (f"{folders[path]}:" in near or near.startswith(folders[path]), len(path)))
