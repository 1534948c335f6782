"""`bot init`."""

import json
import os
import pty
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from bot.core.errors import BotError
from bot.core.settings import Settings, user_config_path
from bot.frontends.setup.automation import add_hook, add_workflow, has_hook, with_entry
from bot.frontends.setup.config_file import save_settings
from bot.git.repo import Repo
from tests.checkout import RIGHT, SOLVED, STUB

OTHER_HOOK = "- repo: local  # ours\n  hooks:\n  - {id: ok, name: ok, entry: 'true', language: system}\n"


def steps(ran):
    assert ran.code == 0, ran
    return {step["topic"]: step for step in json.loads(ran.out)["steps"]}


def save(repo, **chosen):
    return save_settings(Repo(repo.root), chosen, Settings(**chosen))


def test_what_can_be_detected_is_shown_and_not_written(repo, server):
    before = repo.state()
    found = steps(repo.bot("init", "--json"))
    assert found["model"]["text"] == f"scripted at {server.url}" and "-m pytest" in found["tests"]["text"]
    assert repo.state() == before and not has_hook(Repo(repo.root))


def test_what_is_missing_comes_with_the_next_step(empty, server):
    server.models = []
    found = steps(empty.bot("init", "--json"))
    assert "ollama pull" in found["model"]["hint"] and "--test-cmd" in found["tests"]["hint"]


def test_a_mistyped_option_writes_nothing(repo):
    for options, cause in [(["--model", "absent"], "no model `absent`"), (["--workflow", "a: b"], "an Action")]:
        ran = repo.bot("init", "--hook", "--test-cmd", "make", *options)
        assert ran.code == 2 and cause in ran.err and repo.status == "" and not has_hook(Repo(repo.root))


def test_in_a_terminal_it_asks_and_a_second_run_changes_nothing(empty):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"make check\ny\ny\nowner/bot@v1\n")
    assert empty.start("init", stdin=terminal, stderr=terminal).wait(60) == 0
    assert tomllib.loads(empty.read(".bot.toml")) == {"test_cmd": "make check"}
    assert "uses: owner/bot@v1" in empty.read(".github/workflows/bot.yml")
    files = {path: empty.read(path) for path in (".bot.toml", ".github/workflows/bot.yml", ".git/hooks/pre-commit")}
    found = steps(empty.bot("init", "--json", "--hook", "--workflow", "other/bot@v2"))
    assert found["tests"]["text"] == "make check" and files == {path: empty.read(path) for path in files}


@pytest.mark.parametrize("name", ["pyproject.toml", ".bot.toml"])
def test_a_config_keeps_its_comments_spelling_and_line_ends(repo, name):
    table = "[tool.bot]\r\n" if name == "pyproject.toml" else ""
    text = f'\ufeff# ours\r\n{table}Test-Cmd = "old"  # why\r\nattempts = 3\r\n'
    repo.commit({name: text})
    save(repo, test_cmd='make "täst"', model="coder")
    assert repo.read(name) == text.replace('"old"', r'"make \"täst\""') + 'model = "coder"\r\n'
    assert repo.status == f" M {name}\n"


@pytest.mark.parametrize(
    "chosen", [{"url": "http://gpu.invalid:11434"}, {"url": "http://me:secret@127.0.0.1:1"}, {"model": "hf:a/b"}]
)
def test_what_a_repository_may_not_hold_goes_to_the_users_config(repo, chosen):
    save(repo, **chosen)
    assert repo.status == "" and tomllib.loads(user_config_path().read_text()) == chosen


def test_the_plain_hook_works_although_the_bot_is_not_on_path(repo, server, monkeypatch):
    others = [folder for folder in os.get_exec_path() if not (Path(folder) / "bot").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join(others))
    assert repo.bot("init", "--hook", "--test-cmd", f"{sys.executable} -m pytest").code == 0
    server.say(RIGHT)
    repo.write({"words.py": "\n" + STUB})
    repo.git("commit", "-am", "Work", check=False)
    assert repo.read("words.py") == "\n" + SOLVED


def test_the_entry_runs_in_real_pre_commit(repo, server):
    repo.commit({".pre-commit-config.yaml": f"# ours\nrepos:\n{OTHER_HOOK}"})
    assert "pre-commit install" in add_hook(Repo(repo.root)).hint and has_hook(Repo(repo.root))
    server.say(RIGHT)
    repo.write({"words.py": "\n" + STUB})
    repo.git("add", "-A")
    done = subprocess.run(["pre-commit", "run"], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 1 and repo.read("words.py") == "\n" + SOLVED, done


@pytest.mark.parametrize(
    "config",
    [
        f"repos:\n{OTHER_HOOK}fail_fast: true\n",
        "---\nrepos:  # all\n\n  # first\n    - repo: meta\n      hooks: [{id: identity}]\n",
        "repos: []  # none yet\nfail_fast: true\n",
        "repos:\n",
    ],
)
def test_the_entry_joins_any_block_list(config):
    old, new = yaml.safe_load(config), yaml.safe_load(text := with_entry(config))
    assert new["repos"][0]["hooks"][0]["id"] == "bot-apply"
    assert new | {"repos": new["repos"][1:]} == old | {"repos": old["repos"] or []}
    assert all("#" + line.partition("#")[2] in text for line in config.splitlines())


@pytest.mark.parametrize("config", ["repos: [{repo: meta}]\n", "repos:\n  [{repo: meta}]\n", "{}\n"])
def test_other_yaml_is_left_alone(config):
    assert with_entry(config) is None


def test_nobodys_hook_is_replaced_and_no_link_is_followed_out(repo, tmp_path):
    repo.hook("pre-commit", "exec lint")
    assert "bot hook" in add_hook(Repo(repo.root)).hint
    assert repo.read(".git/hooks/pre-commit") == "#!/bin/sh\nexec lint\n"
    (outside := tmp_path / "outside").mkdir()
    (repo.root / ".github").symlink_to(outside)
    with pytest.raises(BotError, match="leads out"):
        add_workflow(Repo(repo.root), "owner/bot@v1")
    assert not list(outside.iterdir())
