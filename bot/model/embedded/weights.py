"""A model's quantised weights in the cache. They count only while a manifest, written last, matches them."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bot.core.settings import cache_folder

HUB = "hf:"


@dataclass(frozen=True)
class Weights:
    name: str  # hf:OWNER/NAME, or a folder's absolute path

    @property
    def hub_name(self) -> str | None:
        return self.name.removeprefix(HUB) if self.name.startswith(HUB) else None

    @property
    def label(self) -> str:
        """Its name in commit messages, where no local path belongs."""
        return self.name if self.hub_name else Path(self.name).name

    @property
    def home(self) -> Path:
        key = self.name.lower() if self.hub_name else self.name
        digest = hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()[:8]
        return cache_folder().resolve() / "models" / f"{Path(key).name}-{digest}"

    @property
    def source(self) -> Path:
        return self.home / "download" if self.hub_name else Path(self.name)

    @property
    def quantised(self) -> Path:
        return self.home / "quantised"

    @property
    def template(self) -> Path:
        return self.quantised / "prefill.jinja"

    @property
    def _manifest(self) -> Path:
        return self.home / "manifest.json"

    def facts(self) -> dict[str, Any]:
        return dict(json.loads(self._manifest.read_bytes()))

    def is_ready(self) -> bool:
        try:
            return bool(self.facts()["files"] == self._fingerprint())
        except (OSError, ValueError, KeyError, TypeError):
            return False

    def keep(self, **facts: float) -> None:
        self._manifest.write_text(json.dumps(facts | {"files": self._fingerprint()}))

    def discard(self) -> None:
        self._manifest.unlink(missing_ok=True)

    def _fingerprint(self) -> dict[str, int]:
        """The size of each kept file, and when each file of a local source last changed."""
        sources = [] if self.hub_name else [file for file in self.source.iterdir() if file.is_file()]
        sizes = {file.name: file.stat().st_size for file in self.quantised.iterdir()}
        return sizes | {str(file): file.stat().st_mtime_ns for file in sources}
