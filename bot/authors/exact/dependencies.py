"""Sets the version of a dependency wherever the project asks for it."""

import re
from collections.abc import Sequence

from bot.authors.exact.texts import Texts
from bot.core.change import FileEdit
from bot.core.errors import Impossible
from bot.core.paths import is_below
from bot.index.definitions import Index
from bot.index.files import is_foreign
from bot.index.occurrences import Occurrence, cited

_MANIFEST = re.compile(
    r"(?:^|/)(?:(?:requirements|constraints)[^/]*(?:/[^/]+)?\.(?:txt|in)|[\w-]*requirements\.(?:txt|in)|package\.json"
    r"|pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|Pipfile|Cargo\.toml|\.pre-commit-config\.yaml|workflows/[^/]+\.ya?ml)$"
)
_LOCK = re.compile(r"(?:\.lock|-lock\.(?:json|yaml)|shrinkwrap\.json)$")
# What stands between a name and its version: in a requirement, in JSON, in TOML, in an Action and in a hook.
_FORMS = (
    r"(?:\[[\w, -]*\])? *(?:==|>=|~=) *",
    r"\": *\"[\^~]?(?:>= ?)?",
    r" *= *(?:\{ *version *= *)?\"(?:[\^~=]|[=>]=)?",
    r"@v?",
    r"\n\s*rev: *['\"]?v?",
)


def versions_of(index: Index, name: str, places: Sequence[str]) -> list[Occurrence]:
    spelled = r"[-_.]".join(map(re.escape, re.split(r"[-_.]", name)))
    start = rf"(?:(?<![\w@./-])|(?<=/)(?=[\w-]+\n\s*rev:))(?i:{spelled})"
    pattern = re.compile(rf"{start}(?:{'|'.join(_FORMS)})([0-9a-f]{{40}}|\d[\w.+-]*)")
    paths = [path for path in index.blobs if _MANIFEST.search(path) and not is_foreign(path) and is_below(path, places)]
    return [Occurrence(source, *m.span(1)) for source in index.sources(paths) for m in pattern.finditer(source.text)]


def with_version(index: Index, name: str, found: Sequence[Occurrence], version: str) -> list[FileEdit]:
    pinned = [o for o in found if o.end - o.start == 40 or "--hash" in o.source.text or _is_capped(o, version)]
    if pinned:
        raise Impossible(f"a hash or an upper bound would have to change too, at {cited(pinned)}")
    folders = {o.source.path.rpartition("/")[0] for o in found if not o.source.path.endswith((".yml", ".yaml"))}
    for lock in (path for path in index.blobs if _LOCK.search(path) and path.rpartition("/")[0] in folders):
        if name.lower().encode() in (index.repo.read(index.tree, lock) or b"").lower():
            raise Impossible(f"{lock} would go stale; let the package manager that wrote it upgrade {name}")
    texts = Texts(index)
    texts.replace(found, version)
    return texts.edits


def _is_capped(found: Occurrence, version: str) -> bool:
    def numbers(text: str) -> list[int]:
        return [*map(int, re.findall(r"\d+", text)), 0, 0][:3]

    bound = re.match(r"[^'\"#;]*?<(=?) *([\d.]+)", found.after)
    return bool(bound and (numbers(version), not bound[1]) > (numbers(bound[2]), False))
