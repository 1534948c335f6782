"""Makes a commit aside, as `git commit` would: with the user's identity and signature."""

from collections.abc import Iterable

from bot.core.errors import BotError
from bot.git.repo import GitError, Repo


def require_identity(repo: Repo) -> None:
    try:
        for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
            repo.run("var", role)
    except GitError as error:
        hint = "Run `git config user.name NAME` and `git config user.email ADDRESS`."
        raise BotError("git does not know who you are", hint) from error


def create_commits(repo: Repo, parent: str, commits: Iterable[tuple[str, str]]) -> list[str]:
    """Writes a chain of commit objects, each from a tree and a message, without moving any branch."""
    signs = repo.optional("config", "--type=bool", "commit.gpgsign") == "true"
    chain = [parent]
    for tree, message in commits:
        text = message.encode("utf-8", "replace")
        chain.append(repo.run("commit-tree", tree, "-p", chain[-1], *["-S"] * signs, stdin=text))
    return chain[1:]
