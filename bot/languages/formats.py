"""Whether a file without a grammar is still well formed."""

import configparser
import json
import re
import shutil
import subprocess
import tomllib
from collections.abc import Callable
from pathlib import PurePosixPath
from xml.parsers import expat

from bot.core.paths import is_document
from bot.core.text import one_line
from bot.languages.lexers import without_comments


def _yaml(text: str) -> None:
    from ruamel.yaml import YAML  # slow to import

    list(YAML().load_all(text))


def _ini(text: str) -> None:
    configparser.RawConfigParser().read_string(text)


def _xml(text: str) -> None:
    expat.ParserCreate().Parse(text, True)


def _shell(text: str) -> None:
    """With -n, the shell reads the script and runs none of it."""
    checked = subprocess.run([shutil.which("bash") or "sh", "-n"], input=text.encode(), capture_output=True, env={})
    if checked.returncode:
        raise ValueError(checked.stderr.decode("utf-8", "replace").partition(": ")[2])


_DATA: dict[str, Callable[[str], object]] = {".json": json.loads, ".toml": tomllib.loads}
_DATA |= {".yaml": _yaml, ".yml": _yaml, ".ini": _ini, ".cfg": _ini}
_DATA |= dict.fromkeys((".xml", ".csproj", ".plist", ".xsd"), _xml)


def is_data(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _DATA


def format_error(path: str, old: str, new: str) -> str | None:
    """What is wrong with `new`. A file that did not parse before, such as a template, must keep its brackets paired."""
    suffix = PurePosixPath(path).suffix.lower()
    is_script = suffix in (".sh", ".bash") or re.match(r"#!\S*(?:/| |/env )(?:ba)?sh\b", old or new)
    read = _shell if is_script else _DATA.get(suffix)
    if read and not (old.strip() and _error(read, old)):
        return _error(read, new)
    if _unpaired(path, old) != _unpaired(path, new):
        return "a code fence is left open" if is_document(path) else "its brackets do not pair up"
    return None


def _error(read: Callable[[str], object], text: str) -> str | None:
    try:
        read(text)
    except Exception as error:  # each parser has errors of its own
        return one_line(str(error), 120)
    return None


def _unpaired(path: str, text: str) -> list[int]:
    if is_document(path):
        return [len(re.findall(r"(?m)^\s*(?:```|~~~)", text)) % 2]
    code = re.sub(r"\"(?:[^\"\\\n]|\\.)*\"|'[^'\n]{1,2}'", "", without_comments(path, text))
    return [code.count(opener) - code.count(closer) for opener, closer in ("()", "[]", "{}")]
