"""Every setting, declared once, and the order in which their sources count."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from bot.core.errors import BotError

T = TypeVar("T")
Level = Literal["passing", "exercised", "witnessed"]  # of evidence, the weakest first
LEVELS: tuple[str, ...] = get_args(Level)
_SECRET = re.compile(r"[*?[]|KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH", re.IGNORECASE)
_TRUTH = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}


def setting(default: T, description: str, *, choices: tuple[str, ...] = (), least: int = 1) -> T:
    return field(default=default, metadata={"help": description, "choices": choices, "least": least})


@dataclass(frozen=True)
class Settings:
    url: str = setting("", "Model server; one ending in /v1 is OpenAI-compatible. Default: found on loopback.")
    model: str = setting(
        "", "Model name, or hf:OWNER/NAME or ./FOLDER for the embedded one. Default: the best local coder model."
    )
    plan_model: str = setting("", "Model for plans and questions. Default: the one for code.")
    api_key: str = setting("", "Key for the server. It has no flag, and a repository cannot set it.")
    window: int = setting(0, "Context window in tokens. Default: the server's.", least=0)
    stall_timeout: int = setting(60, "Seconds without a token after which a reply counts as stalled.")
    think: bool = setting(False, "Ask a model that can reason to do so. It takes several times as long.")
    reasoning_tokens: int = setting(2048, "Most tokens of reasoning before each answer.")
    edit_format: str = setting("auto", "What to ask the model for.", choices=("auto", "diff", "function"))
    attempts: int = setting(8, "Most attempts at one task.")
    max_tasks: int = setting(10, "Most tasks in one run.")
    hook_seconds: int = setting(120, "Time budget of the pre-commit hook.")
    test_cmd: str = setting("", "Shell command that runs the tests. Default: detected.")
    check_cmd: tuple[str, ...] = setting((), "A further linter: a shell command that prints `path:line: message`.")
    test_timeout: int = setting(600, "Most seconds for one test run.")
    test_memory: int = setting(4096, "Most megabytes for one test run.")
    require: str = setting("exercised", "Least evidence that is committed.", choices=LEVELS)
    second_opinion: bool = setting(True, "Hold an edit whose goal cannot be shown to be met, as by samples that agree.")
    repair: bool = setting(True, "Where a task asks for a fix, search for a one-place change that passes its tests.")
    allow_known_failures: bool = setting(False, "Commit although unrelated tests failed before and still do.")
    sandbox: str = setting("auto", "Run tests and git hooks in a sandbox.", choices=("auto", "require", "off"))
    pass_env: tuple[str, ...] = setting((), "Environment variables that tests may see.")
    test_reads: tuple[str, ...] = setting((), "Hidden files and folders that tests may read, such as .env.")
    test_ports: tuple[str, ...] = setting((), "Loopback ports that tests may connect to, such as a database's.")
    subject: str = setting("", "Commit subject, from {type}, {scope} and {text}. Default: the repository's style.")
    # Names of the settings that the repository supplied. They are trusted less than the user's own.
    from_repository: frozenset[str] = frozenset()


DECLARED: dict[str, Field[Any]] = {entry.name: entry for entry in fields(Settings) if entry.metadata}
REPOSITORY_FILES = ("pyproject.toml", ".bot.toml")


def user_config_path() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "bot" / "config.toml"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bot"


def repository_files(root: Path) -> dict[str, bytes]:
    return {name: (root / name).read_bytes() for name in REPOSITORY_FILES if (root / name).is_file()}


def load_settings(flags: Mapping[str, Any], files: Mapping[str, bytes]) -> Settings:
    """Flags win over BOT_<NAME>, then the repository's `files`, then the user's own config."""
    own = user_config_path()
    user = _read_file(str(own), own.read_bytes()) if own.is_file() else {}
    repository: dict[str, Any] = {}
    for name in REPOSITORY_FILES:
        repository |= _read_file(name, files.get(name, b""))
    explicit = {
        name: _checked(name, value, f"BOT_{name.upper()}")
        for name in DECLARED
        if (value := os.environ.get(f"BOT_{name.upper()}"))
    } | {
        name: _checked(name, value, "--" + name.replace("_", "-"))
        for name, value in flags.items()
        if value is not None and value != ()
    }
    repository = {name: value for name, value in repository.items() if name not in explicit and user.get(name) != value}
    if repository.get("sandbox") == "auto" and user.get("sandbox") == "require":
        del repository["sandbox"]
    _refuse_overreach(repository, own)
    return Settings(**(user | repository | explicit), from_repository=frozenset(repository))


def _refuse_overreach(repository: Mapping[str, Any], own: Path) -> None:
    """Refuses repository settings that would expose the user's secrets, since the repository may be a stranger's."""
    offences = {
        "api_key": ("set api_key", "api_key" in repository),
        "sandbox": ("turn the sandbox off", repository.get("sandbox") == "off"),
        "test_reads": (
            "let tests read outside the repository",
            any(path.startswith(("/", "~")) or ".." in Path(path).parts for path in repository.get("test_reads", ())),
        ),
        "test_ports": ("open ports on your machine", bool(set(repository.get("test_ports", ())) - {"0"})),
        "pass_env": ("pass patterns or secrets to tests", any(map(_SECRET.search, repository.get("pass_env", ())))),
    }
    for name, (offence, is_tried) in offences.items():
        if is_tried:
            hint = f"Set BOT_{name.upper()} instead, or put `{name}` in {own}."
            raise BotError(f"a repository's config cannot {offence}", hint)


def _read_file(name: str, data: bytes) -> dict[str, Any]:
    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BotError(f"{name} is not valid TOML in UTF-8: {error}", "Correct it and run again.") from error
    if name == "pyproject.toml" or "tool" in table:
        table = table["tool"].get("bot", {}) if isinstance(table.get("tool"), dict) else {}
    if not isinstance(table, dict):
        raise BotError(f"tool.bot in {name} is not a table", "Write it as a [tool.bot] section.")
    values = {}
    for key, value in table.items():
        normal = key.lower().replace("-", "_")
        if normal not in DECLARED:
            nearest = difflib.get_close_matches(normal, DECLARED, n=1, cutoff=0)[0]
            raise BotError(f"unknown setting `{key}` in {name}", f"Did you mean `{nearest}`?")
        values[normal] = _checked(normal, value, f"`{key}` in {name}")
    return values


def _checked(name: str, value: Any, source: str) -> Any:
    declared = DECLARED[name]
    choices, least = declared.metadata["choices"], declared.metadata["least"]
    written = str(value).strip()
    result: Any
    if isinstance(declared.default, bool):
        expected, result = "true or false", _TRUTH.get(written.lower())
    elif isinstance(declared.default, int):
        expected = f"a whole number of at least {least}"
        result = int(written) if written.isdecimal() and int(written) >= least else None
    elif name == "test_ports":
        ports = re.findall(r"[^\s,'\"()[\]]+", written)
        is_valid = all(port.isascii() and port.isdecimal() and int(port) < 2**16 for port in ports)
        expected, result = (
            "a list of port numbers",
            tuple(dict.fromkeys(map(str, map(int, ports)))) if is_valid else None,
        )
    elif name == "subject":
        is_valid = isinstance(value, str) and not re.search(r"[{}\n]", re.sub(r"\{(?:type|scope|text)\}", "", written))
        expected, result = "one line, with no fields but {type}, {scope} and {text}", written if is_valid else None
    elif isinstance(declared.default, tuple):
        items = value if isinstance(value, list | tuple) else [value]
        separator = "\0" if name == "check_cmd" else ","  # a command may have commas of its own
        parts = tuple(part.strip() for item in items for part in str(item).split(separator) if part.strip())
        expected, result = "a list of strings", parts if all(isinstance(i, str) for i in items) else None
    elif choices:
        expected = "one of " + ", ".join(choices)
        result = written.lower() if written.lower() in choices else None
    else:
        expected, result = "a string", written if isinstance(value, str) else None
    if result is None:
        raise BotError(f"{source} is {value!r}", f"It must be {expected}.")
    return result
