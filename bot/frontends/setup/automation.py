"""Adds the pre-commit hook and the GitHub workflow, and replaces nobody's file."""

import re
import shlex
import shutil
import sys
import textwrap
from pathlib import Path

from bot.core.errors import BotError
from bot.frontends.github.workflow import minimal_workflow
from bot.frontends.hook.install import PLAIN_HOOK
from bot.frontends.setup.files import read_text, write_text
from bot.frontends.setup.survey import SetupStep
from bot.git.repo import Repo
from bot.git.state import write_whole

PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"
WORKFLOW = ".github/workflows/bot.yml"
_ENTRY = """\
- repo: local
  hooks:
    - id: bot-apply
      name: bot apply
      # Someone who has not installed the bot can still commit.
      entry: sh -c 'if command -v bot >/dev/null; then bot hook "$@"; else echo "bot is not on PATH"; fi' sh
      language: system
      types: [text]
      stages: [pre-commit, manual]
      require_serial: true
      verbose: true
"""
_HUSKY_LINE = "if command -v bot >/dev/null; then bot hook; fi\n"
_HAS_HOOK = re.compile(r"(?m)^[^#\n]*\bbot(?: hook|-apply)\b")
_REPOS = re.compile(r"(?m)^repos:(?P<empty>[ \t]*\[[ \t]*\])?(?P<comment>[ \t]*(?:#.*)?\n)")
_NEXT_ITEM = re.compile(r"(?:[ \t]*(?:#.*)?\n)*(?P<indent> *)(?P<start>.?)")


def _git_hook(repo: Repo) -> Path:
    """husky generates git's own hooks, which call the files that people edit."""
    file = repo.root / repo.run("rev-parse", "--git-path", "hooks/pre-commit")
    return file.parent.with_name(file.name) if file.parts[-3:-1] == (".husky", "_") else file


def has_hook(repo: Repo) -> bool:
    return any(_HAS_HOOK.search(read_text(file)) for file in (repo.root / PRE_COMMIT_CONFIG, _git_hook(repo)))


def add_hook(repo: Repo) -> SetupStep:
    if (repo.root / PRE_COMMIT_CONFIG).exists():
        return _add_to_pre_commit(repo)
    file = _git_hook(repo)
    if file.parent.name == ".husky":
        text = read_text(file).rstrip("\n")
        write_text(repo, file, f"{text}\n{_HUSKY_LINE}".lstrip("\n"))
        return SetupStep("hook", f"added `bot hook` to {_shown(repo, file)}")
    # Hooks kept elsewhere may serve other repositories, or belong to a tool.
    if file.exists() or file.is_symlink() or repo.optional("config", "core.hooksPath"):
        return SetupStep(
            "hook", f"not added: {_shown(repo, file)} is yours to edit", "Add the line `bot hook || exit`."
        )
    script = PLAIN_HOOK
    if not shutil.which("bot"):
        script = script.replace("\n", f'\nPATH="$PATH":{shlex.quote(str(Path(sys.executable).parent))}\n', 1)
    write_whole(repo, file, script.encode("utf-8", "surrogateescape"))
    file.chmod(0o755)
    return SetupStep("hook", f"wrote {_shown(repo, file)}")


def _add_to_pre_commit(repo: Repo) -> SetupStep:
    file = repo.root / PRE_COMMIT_CONFIG
    text = with_entry(read_text(file))
    if not text:
        hint = "Add a local hook whose entry is `bot hook`."
        return SetupStep("hook", f"not added: {PRE_COMMIT_CONFIG} has no `repos:` list in block style", hint)
    write_text(repo, file, text)
    hints = [] if _git_hook(repo).exists() else ["Run `pre-commit install`."]
    hints += [] if shutil.which("bot") else [f"Put {Path(sys.executable).parent} on PATH."]
    return SetupStep("hook", f"added bot-apply to {PRE_COMMIT_CONFIG}", " ".join(hints))


def with_entry(config: str) -> str | None:
    """A pre-commit config with the hook first in `repos`. It is edited as text, so every other line stays."""
    if not (repos := _REPOS.search(config)):
        return None
    following = _NEXT_ITEM.match(config, repos.end())
    if not following or (following["indent"] and following["start"] not in ("-", "")):
        return None
    entry = textwrap.indent(_ENTRY, following["indent"] if following["start"] == "-" else "  ")
    return f"{config[: repos.start()]}repos:{repos['comment']}{entry}{config[repos.end() :]}"


def check_uses(uses: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*/[\w./-]+@[\w./-]+|\./[\w./-]*", uses, re.ASCII):
        raise BotError(f"`{uses}` does not name an Action", "Write OWNER/REPOSITORY@REF of your copy of the bot.")
    return uses


def has_workflow(repo: Repo) -> bool:
    return (repo.root / WORKFLOW).exists()


def add_workflow(repo: Repo, uses: str) -> SetupStep:
    write_text(repo, repo.root / WORKFLOW, minimal_workflow(uses))
    return SetupStep("workflow", f"wrote {WORKFLOW}", "It needs a self-hosted runner that reaches your model server.")


def _shown(repo: Repo, file: Path) -> str:
    return str(file).removeprefix(f"{repo.root}/")
