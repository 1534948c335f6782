"""Git as teams have it: commit conventions, hook managers and filters."""

import os
import subprocess

import pytest

from tests.checkout import RIGHT, SOLVED, STUB
from tests.hooked import run
from tests.test_runners import needs

pytestmark = pytest.mark.integration


def subject(repo, server, *flags):
    server.say(RIGHT)
    task = repo.apply(*flags).task
    assert task["status"] == "committed", task
    return repo.git("log", "-1", "--format=%s").strip()


def test_the_subject_follows_conventional_commits_where_people_do(repo, server):
    for message in ("fix(words): a", "chore!: b"):
        repo.git("commit", "--allow-empty", "-m", message)
    assert subject(repo, server) == "feat: lower-case it and join its words with dashes in slug"


def test_the_subject_can_be_set(repo, server):
    assert "no fields but" in repo.bot("apply", "--subject", "{text.__class__}").err
    assert subject(repo, server, "--subject", "[{scope}] {type}") == "[slug] feat"


def test_an_old_git_is_named(repo, tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.30.2\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    ran = repo.bot("list")
    assert ran.code == 2 and "git 2.30.2 is too old" in ran.err and "2.31" in ran.err


def test_hooks_from_the_configuration_run_if_git_would_run_them(repo, server):
    for name, enabled in (("sign", "true"), ("off", "false")):
        repo.git("config", f"hook.{name}.event", "commit-msg")
        repo.git("config", f"hook.{name}.command", f"echo Hooked-by: {name} >>")
        repo.git("config", f"hook.{name}.enabled", enabled)
    repo.git("commit", "--allow-empty", "-m", "Mine")
    if "Hooked-by" not in repo.git("log", "-1"):
        pytest.skip("this git takes no hooks from its configuration")
    subject(repo, server)
    assert repo.git("log", "-1", "--format=%B").split("Hooked-by: ")[1:] == ["sign\n\n"]


def test_a_hook_that_stages_another_file_holds_the_edit(repo, server):
    repo.hook("pre-commit", "echo 1 >version; git add version")
    server.say(RIGHT)
    assert "also stages version" in repo.apply().task["reason"]


def test_init_adds_to_huskys_file_and_the_bot_runs_that(repo, server):
    generated = {".husky/_/.gitignore": "*", ".husky/_/pre-commit": 'sh -e "$(dirname "$(dirname "$0")")/pre-commit"\n'}
    repo.commit(generated | {".husky/pre-commit": "echo not today; false"})
    (repo.root / ".husky/_/pre-commit").chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky/_")
    for _ in range(2):
        repo.bot("init", "--hook")
    assert repo.read(".husky/pre-commit") == "echo not today; false\nif command -v bot >/dev/null; then bot hook; fi"
    server.say(RIGHT)
    assert "not today" in repo.apply().task["reason"]


@pytest.mark.parametrize("manager", ["pre-commit", pytest.param("prek", marks=needs("prek"))])
def test_a_hook_manager_formats_the_edit_inside_the_sandbox(repo, server, back_end, manager):
    hook = "{id: a, name: a, language: system, files: ^words, entry: sed -i.old s/split()/split(None)/}"
    repo.commit({".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]\n", ".gitignore": "*.old\n"})
    assert run(repo, manager, "install", "--install-hooks").code == 0
    subject(repo, server)
    assert repo.git("show", "HEAD:words.py") == SOLVED.replace("split()", "split(None)")


@needs("git-lfs")
@pytest.mark.parametrize("is_fetched", [True, False])
def test_tests_get_large_files_as_the_checkout_has_them(repo, server, is_fetched):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    start = "weights" if is_fetched else "version https"
    repo.commit(
        {"a.bin": "weights", "test_a.py": f"def test_a():\n    assert open('a.bin').read().startswith({start!r})\n"}
    )
    if not is_fetched:
        repo.write({"a.bin": repo.git("show", "HEAD:a.bin")})
        subprocess.run(["rm", "-r", repo.root / ".git/lfs/objects"], check=True)
        repo.git("add", "a.bin")
    subject(repo, server)
    assert repo.git("show", "--name-only", "--format=") == "words.py\n" and repo.status == ""


@needs("git-crypt")
def test_tests_get_encrypted_files_in_the_clear_and_they_stay_encrypted(repo, server):
    repo.git("crypt", "init")
    check = "def test_a():\n    assert open('plan.txt').read() == 'plain'\n"
    repo.commit(
        {
            ".gitattributes": "plan.txt filter=git-crypt\nhid.py filter=git-crypt\n",
            "plan.txt": "plain",
            "test_a.py": check,
        }
    )
    subject(repo, server)
    repo.commit({"hid.py": STUB})
    before = repo.state()
    task = repo.apply().task
    assert task["status"] == "failed" and "filter" in task["reason"] and repo.state() == before
