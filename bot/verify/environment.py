"""The environment that tests get: what toolchains need, and no secret."""

import fnmatch
import importlib.util
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

_HARMLESS = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|CI|(?:DY)?LD_LIBRARY_PATH|SSL_CERT_(?:FILE|DIR)"
    r"|VIRTUAL_ENV|CONDA_PREFIX|PYTHON(?:PATH|HOME|UTF8|HASHSEED|USERBASE)|PYENV_(?:ROOT|VERSION)"
    r"|DJANGO_SETTINGS_MODULE|NODE_(?:PATH|ENV|OPTIONS)|NVM_DIR|VOLTA_HOME|ASDF_(?:DIR|DATA_DIR)"
    r"|GO(?:ROOT|PATH|MODCACHE|FLAGS|TOOLCHAIN)|CGO_ENABLED|CARGO_HOME|RUSTUP_(?:HOME|TOOLCHAIN)|RUSTFLAGS"
    r"|JAVA_HOME|M2_HOME|MAVEN_HOME|DOTNET_ROOT|GEM_(?:HOME|PATH)|CC|CXX|CFLAGS|PKG_CONFIG_PATH|SDKROOT"
)
_NEVER = {"BOT_API_KEY", "GITHUB_TOKEN", "GH_TOKEN"}


def users_environment() -> dict[str, str]:
    """This process's environment, less the private one that pre-commit or a tool runner made for the bot."""
    env = dict(os.environ)
    is_active = Path(env.get("VIRTUAL_ENV", "")).resolve() == Path(sys.prefix).resolve()
    if sys.prefix == sys.base_prefix:
        return env
    if ("PRE_COMMIT" in env) if is_active else not importlib.util.find_spec("pytest"):
        own = Path(sys.prefix, "bin").resolve()
        env["PATH"] = os.pathsep.join(folder for folder in os.get_exec_path() if Path(folder).resolve() != own)
        if is_active:
            del env["VIRTUAL_ENV"]
    return env


def test_environment(passed: Sequence[str]) -> dict[str, str]:
    """`passed` names further variables, and may use `*`."""
    env = {
        name: value
        for name, value in users_environment().items()
        if _HARMLESS.fullmatch(name) or (name not in _NEVER and any(fnmatch.fnmatchcase(name, p) for p in passed))
    }
    # Without bytecode, a same-size edit in the same second cannot run as its predecessor.
    return env | {"PYTHONDONTWRITEBYTECODE": "1", "NO_COLOR": "1", "TERM": "dumb", "BOT_RUNNING": "1"}
