"""ESLint, tsc and Prettier."""

import json
import re
from collections.abc import Iterator

from bot.languages.checker import Checker, Finding, Formatter, Printed, Replacement
from bot.languages.javascript.npm import manifest, uses_plug_and_play
from bot.languages.runner import Package


def _started(command: str, package: Package) -> str:
    return f"yarn {command}" if uses_plug_and_play(package.folder) else command


class ESLint(Checker):
    def detect(self, package: Package) -> str | None:
        has_config = any(re.fullmatch(r"eslint\.config\.\w+|\.eslintrc(?:\.\w+)?", path) for path in package.files)
        if has_config or manifest(package.folder, "eslintConfig"):
            return _started("eslint --format json --no-error-on-unmatched-pattern", package)
        return None

    def read(self, printed: Printed) -> Iterator[Finding]:
        for file in json.loads(printed.text):
            path = file["filePath"]
            # A message without a rule or a line says only that the file is ignored.
            for entry in (entry for entry in file["messages"] if entry.get("line")):
                # Of several suggestions, only a person can tell which is meant.
                suggestions = entry.get("suggestions") or []
                fix = entry.get("fix") or (suggestions[0]["fix"] if len(suggestions) == 1 else None)
                ends = [printed.position(path, offset, "utf-16-le", 2) for offset in fix["range"]] if fix else []
                yield Finding(
                    self.name,
                    entry["ruleId"] or "",
                    path,
                    entry["line"],
                    entry.get("endLine") or entry["line"],
                    entry["message"],
                    (Replacement(ends[0], ends[1], fix["text"]),) if fix else (),
                    is_safe="fix" in entry,
                )


class Tsc(Checker):
    def detect(self, package: Package) -> str | None:
        return _started("tsc --noEmit --pretty false", package) if "tsconfig.json" in package.files else None


CHECKERS = (ESLint("eslint", ("package.json",), takes_files=True), Tsc("tsc", ("tsconfig.json",)))
FORMATTERS = (
    Formatter("prettier --write", r'^\.prettierrc|^prettier\.config\.|"prettier"', ("*prettier*", "package.json")),
)
