"""How a repository writes its commit subjects."""

import re

from bot.git.repo import Repo

_CONVENTIONAL = re.compile(r"(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\(.*?\))?!?: ")
_CONFIGURATION = re.compile(r"\.commitlintrc.*|commitlint\.config\..*|\.?cz\.(?:toml|json|yaml)")
RECENT = 20


def uses_conventional_commits(repo: Repo) -> bool:
    """Whether it configures a checker for them, or most recent subjects by people follow them."""
    if any(_CONFIGURATION.fullmatch(entry.name) for entry in repo.root.iterdir()):
        return True
    log = (
        "log",
        f"-{RECENT}",
        "--no-merges",
        "--no-show-signature",
        "--format=%s",
        "--invert-grep",
        "--grep=^Bot-Task:",
    )
    subjects = repo.run(*log).splitlines() if repo.head() else []
    votes = [bool(_CONVENTIONAL.match(subject)) for subject in subjects]
    return 2 * sum(votes) + any(votes[:1]) > len(votes)  # the newest breaks a tie
