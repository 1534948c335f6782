"""Which staged files concern the hook. Git is called directly here: GitPython takes longer to import."""

import os
import subprocess
from collections.abc import Sequence

from bot.core.errors import BotError

PATHS_A_CALL = 500


def staged_files(files: Sequence[str], pattern: str) -> list[str]:
    """Those of `files`, or of the pending commit's, whose staged text has a pattern. Paths start at the root."""
    if not files:
        changed = _git("diff", "--cached", "--name-only", "-z", "--no-renames", "--no-relative", "--diff-filter=AMT")
        files = [f":(top,literal){path}" for path in changed]
    else:
        files = [f":(literal){path}" for path in files]
    search = (
        "grep",
        "--cached",
        "--full-name",
        "--no-color",
        "--no-recurse-submodules",
        "-lzIiE",
        "-e",
        pattern or "^",
    )
    batches = (files[start : start + PATHS_A_CALL] for start in range(0, len(files), PATHS_A_CALL))
    return [path for batch in batches for path in _git(*search, "--", *batch)]


def _git(*arguments: str) -> list[str]:
    """Runs git with the hook's own variables, which name the pending commit's index."""
    done = subprocess.run(["git", "--no-literal-pathspecs", *arguments], capture_output=True)
    if done.returncode > 1:
        reason = os.fsdecode(done.stderr).strip()
        raise BotError(f"git {arguments[0]} failed: {reason}", "Run the hook in a repository, on files inside it.")
    return [os.fsdecode(entry) for entry in done.stdout.split(b"\0") if entry]
