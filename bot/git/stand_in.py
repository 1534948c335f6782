"""The repository that tests and hooks see. It has the user's history and refs, but no token, and cannot change them."""

import os
import re
import shutil
from pathlib import Path

from bot.git.repo import Repo, nul_split

BORROWED = ".git/borrowed"  # where a sandbox mounts the user's objects
# These hold credentials, or describe the user's own repository on disk.
_NOT_COPIED = re.compile(
    r"(?:http|url|credential|sendemail|include|includeif|extensions|filter|lfs|index|safe|maintenance)\..*"
    r"|remote\..*url|.*(?:token|password|secret).*"
    r"|core\.(?:repositoryformatversion|bare|worktree|hookspath|fsmonitor|sparse\w+|splitindex|askpass|sshcommand)",
    re.IGNORECASE,
)


def create_stand_in(repo: Repo, checkout: Path, index: Path, *, is_mounted: bool) -> None:
    dot_git = checkout / ".git"
    for name in ("objects/info", "refs"):
        (dot_git / name).mkdir(parents=True)
    head = repo.head()
    (dot_git / "HEAD").write_text(f"{head or 'ref: refs/heads/main'}\n")
    objects = b"../borrowed" if is_mounted else os.fsencode(repo.common_dir / "objects")
    (dot_git / "objects/info/alternates").write_bytes(objects + b"\n")
    if head and len(head) == 64:
        (dot_git / "config").write_text("[core]\nrepositoryformatversion=1\n[extensions]\nobjectformat=sha256\n")
    shutil.copy2(index, dot_git / "index")
    refs = repo.raw("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
    (dot_git / "packed-refs").write_bytes(refs)
    if (repo.common_dir / "shallow").exists():
        shutil.copy(repo.common_dir / "shallow", dot_git / "shallow")


def put_on_branch(repo: Repo, checkout: Path, ref: str) -> None:
    """The branch need not exist in the user's repository yet."""
    file = checkout / ".git" / ref
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"{repo.head()}\n")
    (checkout / ".git/HEAD").write_bytes(os.fsencode(f"ref: {ref}\n"))


def configuration_variables(repo: Repo) -> dict[str, str]:
    """The user's git configuration without credentials, as git reads it from the environment."""
    entries = [entry.partition("\n") for entry in nul_split(repo.raw("config", "--list", "--includes", "-z"))]
    kept = [
        (key, value if has_value else "true") for key, has_value, value in entries if not _NOT_COPIED.fullmatch(key)
    ]
    variables = {"GIT_CONFIG_COUNT": str(len(kept))}
    for number, (key, value) in enumerate(kept):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
