"""Settings, and the order of their sources."""

import pytest

from bot.core.errors import BotError
from bot.core.settings import load_settings, user_config_path


def test_each_source_wins_over_the_next(monkeypatch):
    user_config_path().parent.mkdir(parents=True)
    user_config_path().write_text("attempts = 1\n")
    files = {}
    assert load_settings({}, files).attempts == 1
    files["pyproject.toml"] = b"[tool.bot]\nattempts = 2\n"
    assert load_settings({}, files).attempts == 2
    files[".bot.toml"] = b"\xef\xbb\xbfAttempts = 3\r\npass-env = ['A', 'B']\r\n"
    settings = load_settings({}, files)
    assert (settings.attempts, settings.pass_env, settings.from_repository) == (3, ("A", "B"), {"attempts", "pass_env"})
    monkeypatch.setenv("BOT_ATTEMPTS", "4")
    assert load_settings({"attempts": None}, files).attempts == 4
    assert load_settings({"attempts": "5"}, files).attempts == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"attempts = 0", "`attempts` in .bot.toml is 0"),
        (b"attempts = true", "is True"),
        (b"require = 'all'", "is 'all'"),
        (b"test_cmd = ['pytest']", "test_cmd"),
        (b"attempts =", "not valid TOML"),
        ("attempts = 1".encode("utf-16"), "not valid TOML in UTF-8"),
        (b"api_key = 'k'", "cannot set api_key"),
        (b"test_reads = ['.env', '~/.ssh']", "outside the repository"),
        (b"pass_env = ['*']", "patterns or secrets"),
        (b"pass_env = ['CLOUD_API_KEY']", "patterns or secrets"),
        (b"sandbox = 'off'", "cannot turn the sandbox off"),
    ],
)
def test_bad_settings_are_named(text, message):
    with pytest.raises(BotError, match=message):
        load_settings({}, {".bot.toml": text})
