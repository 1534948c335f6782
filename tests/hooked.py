"""Real commits that go through the hook."""

import subprocess
from pathlib import Path

import yaml

from tests.checkout import Ran

ROOT = Path(__file__).parent.parent


def run(repo, *command):
    """Git shows all of a hook's output on stderr, so here the two streams are one."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, cwd=repo.root, text=True, **pipes)
    assert "Traceback" not in done.stdout, done.stdout
    return Ran(done.returncode, done.stdout, "")


def commit(repo, *arguments):
    return run(repo, "git", "commit", "-m", "Mine", *arguments)


def use_pre_commit(repo, source):
    repo.commit({".pre-commit-config.yaml": yaml.safe_dump({"repos": [source]})})
    installed = run(repo, "pre-commit", "install", "--install-hooks")
    assert installed.code == 0, installed.out


def local_hooks(*ids, **overrides):
    """The published hooks, run from this environment so that nothing has to be installed."""
    published = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    hooks = [hook | {"language": "system"} | overrides for hook in published if hook["id"] in ids]
    return {"repo": "local", "hooks": hooks}


def use_plain_hook(repo):
    repo.hook("pre-commit", f'exec "{ROOT}/hooks/pre-commit"')
