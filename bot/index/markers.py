"""The words that make a comment a task. It imports little, because the hook's fast path needs it."""

import re

# For `git grep -i -E`: a file without a match holds no such task. On macOS that knows neither \b nor \s.
ADDRESSED_GREP = "bot( |\t|\u3000)*(:|：|\\)|）)|@bot|ai(!|\\?|！|？)"
ANY_GREP = rf"todo|fixme|{ADDRESSED_GREP}"

_WORD = r"@?(?:TODO|FIXME)(?:/(?:TODO|FIXME))?(?![A-Za-z0-9_])"
_OWNER = r"(?:\s*[(（]\s*(?P<owner>[^()（）]*?)\s*[)）])?"
_SEPARATOR = r"(?:\s*[:：]+|\s+[-–—]+(?=\s)|[.!,]$)?\s*"

# At the start of a comment. `todo = []` and `todo.pop()` are commented-out code.
OPENING = re.compile(
    rf"(?:{_WORD}(?!\s*=|\[|[.\-/']\w|\(\)){_OWNER}{_SEPARATOR})?(?P<bot>@bot(?![\w.\-/])[:：,]?\s*|bot\s*[:：]\s*)?",
    re.IGNORECASE,
)
# After other words: only in capitals with a colon, or behind a second comment sign.
LATER = re.compile(
    r"(?<=\s)(?:#|//)\s*(?=(?i:todo|fixme|bot\s*[:：]|@bot))|(?<!\S)\(?(?=(?:TODO|FIXME)(?:\([^()]*\))?[:：])"
)
# As a sentence of its own, after what it is about.
CLOSING = re.compile(r"(?<=[.!?])\s+(?:TODO|(?i:fixme))[.!?]?$")
AIDER = re.compile(r"^ai(?P<first>[!?！？])\s*|[\s,]*(?<![A-Za-z0-9_])ai(?P<last>[!?！？])$", re.IGNORECASE)
DIRECTIVE = re.compile(
    r"(?:noqa|nosec|type:|pragma\b|pylint:|pyright:|mypy:|ruff:|fmt:|isort:|eslint|prettier-|@ts-|go:|nolint|rubocop:)"
)
