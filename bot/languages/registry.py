"""Every language, and the way from a path to its own."""

import os
from functools import lru_cache
from pathlib import Path

from bot.languages.base import Language
from bot.languages.go import GO
from bot.languages.java import JAVA
from bot.languages.javascript.language import JAVASCRIPT, TSX, TYPESCRIPT
from bot.languages.others import CPP, CSHARP, PHP, RUBY, C
from bot.languages.python.language import PYTHON
from bot.languages.rust import RUST
from bot.languages.source import Source

LANGUAGES = (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, JAVA, C, CPP, RUBY, CSHARP, PHP)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
DRIVER_FOLDERS = sorted(Path(__file__).parent.glob("*/drivers"))  # scripts that run inside the project's tests


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(os.path.splitext(path)[1].lower())  # pathlib is too slow for every file of a tree


@lru_cache(maxsize=16)
def parse(path: str, text: str) -> Source:
    return Source(path, text, language_of(path))
