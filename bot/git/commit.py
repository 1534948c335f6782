"""Makes a commit aside, as `git commit` would: with the user's identity and signature."""

from bot.core.errors import BotError
from bot.git.repo import GitError, Repo


def require_identity(repo: Repo) -> None:
    try:
        for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
            repo.run("var", role)
    except GitError as error:
        hint = "Run `git config user.name NAME` and `git config user.email ADDRESS`."
        raise BotError("git does not know who you are", hint) from error


def create_commit(repo: Repo, tree: str, parent: str, message: str) -> str:
    """Writes a commit object, without moving any branch."""
    signs = repo.optional("config", "--type=bool", "commit.gpgsign") == "true"
    options = ["-S"] if signs else []
    return repo.run("commit-tree", tree, "-p", parent, *options, stdin=message.encode("utf-8", "replace"))
