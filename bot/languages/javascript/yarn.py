"""Yarn's Plug'n'Play finds packages by paths relative to the project, so a checkout elsewhere needs other paths."""

import os
import re
from pathlib import Path

# A package in Yarn's global cache. A virtual path holds, as a number, how many folders to go up from `.yarn`.
_OUTSIDE = re.compile(
    r'(?<="packageLocation": ")'
    r'(?:(?P<up>(?:\.\./)+)|(?P<virtual>\./\.yarn/__virtual__/[^/"]+/)(?P<levels>(?:[2-9]|\d\d))/)(?P<rest>[^"]*)'
)
MAP_FILES = (".pnp.cjs", ".pnp.data.json")


def relocated(package_map: str, original: Path, checkout: Path) -> str:
    def moved(match: re.Match[str]) -> str:
        levels = match["up"].count("/") if match["up"] else int(match["levels"]) - 1
        path = os.path.relpath(original / ("../" * levels) / match["rest"], checkout) + "/"
        rest = re.sub(r"^(?:\.\./)+", "", path)
        return path if match["up"] else f"{match['virtual']}{(len(path) - len(rest)) // 3 + 1}/{rest}"

    return _OUTSIDE.sub(moved, package_map)
