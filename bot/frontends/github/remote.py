"""The repository on GitHub. The token reaches git through the environment of single commands, never through a file."""

import base64
import os
from collections.abc import Iterator
from contextlib import contextmanager

from bot.frontends.github.runner import WorkflowJob
from bot.git.repo import GitError, Repo, nul_split, run_git


class Remote:
    def __init__(self, repo: Repo, job: WorkflowJob, token: str) -> None:
        self._repo = repo
        self._url = f"{job.server_url}/{job.repository}"
        header = f"Authorization: Basic {base64.b64encode(f'x-access-token:{token}'.encode()).decode()}"
        # An empty value drops those that came before. Hooks would get to see the token.
        headers = [(f"http.{self._url}.extraheader", value) for value in ("", header)]
        options = [*headers, ("credential.helper", ""), ("core.hooksPath", os.devnull), ("gc.auto", "0")]
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        self._env = {"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": str(first + len(options))}
        for number, (key, value) in enumerate(options, first):
            self._env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}

    def _git(self, *arguments: str) -> str:
        return os.fsdecode(run_git(self._repo.root, *arguments, env=self._env))

    def head(self, branch: str) -> str | None:
        """The commit that a branch is on now, fetched. None if there is no such branch."""
        ref = f"refs/heads/{branch}"
        listed = (line.split("\t") for line in self._git("ls-remote", self._url, ref).splitlines())
        return next((self.fetch(commit) for commit, name in listed if name == ref), None)

    def fetch(self, commit: str) -> str:
        if not self._repo.optional("rev-parse", "--quiet", "--verify", "--end-of-options", f"{commit}^{{commit}}"):
            depth = ["--depth=1"] if (self._repo.common_dir / "shallow").exists() else []
            self._git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *depth, "--", self._url, commit)
        return commit

    def fetch_if_kept(self, commit: str) -> str | None:
        """Fetches a commit if the remote still has it. After a force-push, it may be gone."""
        try:
            return self.fetch(commit)
        except GitError:
            return None

    def push(self, commit: str, branch: str) -> None:
        self._git("push", "--quiet", "--no-follow-tags", self._url, f"{commit}:refs/heads/{branch}")


@contextmanager
def stored_credentials_removed(repo: Repo, token: str) -> Iterator[None]:
    """actions/checkout leaves a token in git's config, or in a file which that includes. Later steps get it back."""
    configs = [repo.common_dir / "config", *(repo.common_dir / "modules").rglob("config")]
    secrets = set()
    for config in filter(os.path.isfile, configs):
        listed = nul_split(repo.raw("config", "--file", str(config), "--includes", "--show-origin", "--list", "-z"))
        for origin, entry in zip(listed[::2], listed[1::2], strict=True):
            key = entry.partition("\n")[0]
            if key.endswith(".extraheader") or token in entry:
                secrets.add((origin.removeprefix("file:"), key))
    files = {repo.root / file: (repo.root / file).read_bytes() for file, _ in secrets}
    try:
        for file, key in secrets:
            repo.raw("config", "--file", file, "--unset-all", key)
        yield
    finally:
        for path, content in files.items():
            path.write_bytes(content)
