"""The hook, under real git and real pre-commit."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bot.frontends.hook.install import PLAIN_HOOK
from tests.checkout import BASICS, RIGHT, RIGHT_LINE, SOLVED, STUB, TESTS, WRONG, Checkout
from tests.hooked import ROOT, commit, local_hooks, run, use_plain_hook, use_pre_commit
from tests.scripted import Raw

pytestmark = pytest.mark.integration

BEFORE = "def double(n):\n    return n * 2\n"
UNSTAGED = "# unstaged, and far from the task\n"


@pytest.fixture
def project(empty, server):
    """The task is not written yet."""
    empty.commit(BASICS | {"words.py": BEFORE, "test_words.py": TESTS, "notes.txt": "old\n"})
    server.say(RIGHT)
    return empty


@pytest.fixture
def staged(project):
    """The task is staged, behind the plain hook."""
    use_plain_hook(project)
    stage(project, {"words.py": STUB})
    return project


def stage(repo, files):
    repo.write(files)
    repo.git("add", "--", *files)


def partly_staged_commit(repo):
    """The unstaged tests would refuse every edit, so only the staged tree can verify one."""
    stage(repo, {"words.py": STUB})
    repo.write({"words.py": UNSTAGED + STUB, "test_words.py": "assert False\n", "draft.txt": "untracked\n"})
    index, head = repo.git("ls-files", "--stage"), repo.head
    ran = commit(repo)
    assert ran.code == 1 and "witnessed" in ran.out and "stopped for your review" in ran.out, ran.out
    assert (repo.git("ls-files", "--stage"), repo.head) == (index, head)
    assert (repo.read("test_words.py"), repo.read("draft.txt")) == ("assert False\n", "untracked\n")
    assert repo.read("words.py").startswith(UNSTAGED + BEFORE) and "TODO" not in repo.read("words.py")
    return ran


def whole_file_commit(repo, arguments):
    """`commit -a` and `commit PATH` each give the hook an index of their own."""
    stage(repo, {"notes.txt": "staged\n"})
    repo.write({"words.py": STUB, "notes.txt": "staged\nunstaged\n"})
    index = repo.git("ls-files", "--stage")
    assert commit(repo, *arguments).code == 1
    assert (repo.read("words.py"), repo.git("ls-files", "--stage")) == (SOLVED, index)
    assert commit(repo, *arguments).code == 0
    assert (repo.git("show", "HEAD:words.py"), repo.read("notes.txt")) == (SOLVED, "staged\nunstaged\n")
    assert repo.status == ("" if arguments == ["-a"] else "MM notes.txt\n")


def test_a_partly_staged_file_gets_the_edit_and_keeps_its_unstaged_lines(project, server):
    use_pre_commit(project, local_hooks("bot-apply"))
    assert f"+{RIGHT_LINE}" in partly_staged_commit(project).out
    assert project.read("words.py") == UNSTAGED + SOLVED
    again = commit(project)  # without staging the edit
    assert again.code == 0 and "is not staged" in again.out and len(server.requests) == 1
    assert (project.git("show", "HEAD:words.py"), project.read("words.py")) == (STUB, UNSTAGED + SOLVED)


@pytest.mark.parametrize("arguments", [["-a"], ["words.py"]])
def test_commits_that_stage_for_themselves(project, arguments):
    use_pre_commit(project, local_hooks("bot-apply", "bot-check"))
    whole_file_commit(project, arguments)


def test_an_edit_that_pre_commit_would_roll_back_is_held_instead(project):
    use_pre_commit(project, local_hooks("bot-apply"))
    stage(project, {"words.py": STUB})
    project.write({"words.py": STUB.replace("A title", "The title")})
    ran = commit(project)
    assert ran.code == 0 and "unstaged changes are too near" in ran.out and "Rolling back" not in ran.out, ran.out
    assert project.read("words.py") == STUB.replace("A title", "The title")
    assert project.bot("accept", project.bot("log", "--json").task["id"]).code == 0
    assert project.git("show", "HEAD:words.py") == SOLVED
    assert project.read("words.py") == SOLVED.replace("A title", "The title")


@pytest.mark.skipif(not shutil.which("prek"), reason="prek is not installed")
def test_an_edit_that_prek_would_roll_back_is_held_too(project):
    project.commit({".pre-commit-config.yaml": json.dumps({"repos": [local_hooks("bot-apply")]})})
    assert run(project, "prek", "install").code == 0
    stage(project, {"words.py": STUB})
    mine = STUB.replace("def shout", "# mine\ndef shout")
    project.write({"words.py": mine})
    assert "too near" in commit(project).out and project.read("words.py") == mine


def test_an_edit_that_would_misplace_a_stashed_change_is_held(project):
    ending = "    raise NotImplementedError\n\n\n# a\n# b\n# c\n# d\n"
    text = STUB[: STUB.index("    raise")] + ending + "\n\ndef later():\n" + ending
    use_pre_commit(project, local_hooks("bot-apply"))
    stage(project, {"words.py": text})
    project.write({"words.py": text.replace("# a", "# mine", 1)})
    ran = commit(project)
    assert ran.code == 0 and "too near" in ran.out, ran.out
    assert project.read("words.py") == text.replace("# a", "# mine", 1)


def test_a_rollback_that_was_not_foreseen_stops_one_commit_only(project, server):
    use_pre_commit(project, local_hooks("bot-apply", entry="env PRE_COMMIT_HOME=/nowhere bot hook"))
    stage(project, {"words.py": STUB})
    project.write({"words.py": STUB.replace("A title", "The title")})
    first, second = commit(project), commit(project)
    assert (first.code, second.code, len(server.requests)) == (1, 0, 1) and "Rolling back" in first.out
    assert project.read("words.py") == STUB.replace("A title", "The title") and "bot show" in second.out


def test_the_plain_hook_works_in_a_linked_worktree(project, tmp_path):
    use_plain_hook(project)
    project.git("worktree", "add", "-qb", "side", str(tmp_path / "linked tree"))
    partly_staged_commit(Checkout(tmp_path / "linked tree"))
    assert (project.status, project.git("config", "core.bare")) == ("", "false\n")


def test_the_plain_hook_leaves_unstaged_work_on_the_same_lines(staged):
    mine = STUB.replace("raise NotImplementedError", "return 'mine'")
    staged.write({"words.py": mine})
    ran = commit(staged)
    assert (ran.code, staged.read("words.py")) == (0, mine) and "bot accept" in ran.out


def test_a_staged_line_is_not_dropped(staged):
    staged.git("commit", "-qm", "Add the stub", "--no-verify")
    mine = STUB.replace("    raise", "    debugging = True\n    raise")
    stage(staged, {"words.py": mine})
    ran = commit(staged)
    assert (ran.code, staged.read("words.py")) == (0, mine) and "debugging = True" in ran.out


def test_a_failed_task_is_tried_again_only_when_its_input_changes(staged, server, monkeypatch):
    monkeypatch.setenv("BOT_ATTEMPTS", "1")
    server.say(WRONG)
    ran = commit(staged)
    assert ran.code == 0 and "test_slug still fails" in ran.out
    stage(staged, {"words.py": UNSTAGED + STUB.replace("upper", "title")})
    ran = commit(staged)
    assert (ran.code, len(server.requests)) == (0, 1) and "failed on the same input" in ran.out
    stage(staged, {"words.py": STUB, "test_words.py": TESTS.replace('"a-b"', '"A b"')})
    assert (commit(staged).code, len(server.requests)) == (1, 2)


def test_a_slow_model_holds_up_one_commit_only(staged, server):
    server.say(Raw([600]))
    staged.write({".git/bot/hook.json": "[damaged"})
    first, second = (staged.bot("hook", "--hook-seconds", "2") for _ in range(2))
    assert first.code == 0 and "time budget is spent" in first.err
    assert second.code == 0 and "ran out of time on the same input" in second.err


def test_trouble_is_told_but_neither_blocks_nor_is_remembered(staged, server):
    server.routes["/api/tags"] = Raw(["not found"], 404)
    ran = staged.bot("hook")
    assert ran.code == 0 and "is not Ollama" in ran.err
    staged.write({".bot.toml": "atempts = 1"})
    ran = staged.bot("hook")
    assert ran.code == 0 and "Did you mean `attempts`?" in ran.err
    staged.write({".bot.toml": ""})
    server.routes.clear()
    staged.write({".git/MERGE_HEAD": staged.head})
    ran = staged.bot("hook")
    assert ran.code == 0 and "a merge is in progress" in ran.err
    staged.git("merge", "--quit")
    assert staged.bot("hook").code == 1


def test_pre_commit_shows_an_unreachable_model_and_lets_the_commit_pass(project, server):
    use_pre_commit(project, local_hooks("bot-apply"))
    server.close()
    stage(project, {"words.py": STUB})
    ran = commit(project)
    assert ran.code == 0 and "no model server answers" in ran.out


def test_check_fails_on_addressed_tasks_only_and_honours_exclude(project, server):
    use_pre_commit(project, local_hooks("bot-check", exclude="^skipped"))
    stage(project, {"plain.py": "# TODO: later\nx = 'bot: no comment'\n", "skipped.py": STUB})
    assert commit(project).code == 0
    stage(project, {"wörter [1].py": STUB.replace("\n", "\r\n")})
    ran = commit(project)
    assert ran.code == 1 and "wörter [1].py:7 slug: lower-case it" in ran.out and server.headers == []


def test_check_reads_the_index_also_before_the_first_commit_and_from_a_subfolder(empty):
    stage(empty, {"a.py": STUB, "sub/b.py": BEFORE})
    empty.write({"a.py": BEFORE, "sub/b.py": STUB})
    ran = empty.bot("hook", "--check", cwd="sub")
    assert (ran.code, ran.out.count("\n"), ran.out.split()[0]) == (1, 1, "a.py:7")
    assert empty.bot("hook", "--check", "b.py", cwd="sub").code == 0


def test_the_bots_own_commit_does_not_set_the_hook_off(repo, server):
    repo.commit({"words.py": STUB.replace("    return text", "    # bot: add a full stop\n    return text")})
    use_pre_commit(repo, local_hooks("bot-apply", "bot-check"))
    server.say(RIGHT)
    assert repo.apply("--max-tasks", "1").task["status"] == "committed" and len(server.requests) == 1


def test_with_nothing_to_do_nothing_heavy_is_imported(repo, monkeypatch):
    stage(repo, {"other.py": "# TODO: not for the bot\n"})
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    ran = repo.bot("hook")
    imported = {line.rpartition("|")[2].strip() for line in ran.err.splitlines()}
    assert (ran.code, ran.out) == (0, "") and "click" in imported
    assert not imported & {"git", "tree_sitter", "httpx", "rich", "psutil"}


def test_the_shipped_hooks_are_valid(empty):
    assert (ROOT / "hooks/pre-commit").read_text() == PLAIN_HOOK
    assert run(empty, "pre-commit", "validate-manifest", ROOT / ".pre-commit-hooks.yaml").code == 0
    ran = run(empty, "env", "PATH=/nowhere", ROOT / "hooks/pre-commit")
    assert ran.code == 0 and "not on PATH" in ran.out


@pytest.fixture
def installed(project, tmp_path, tmp_path_factory, monkeypatch):
    """pre-commit installs the hooks from this repository's files. Its environment for them has no pytest."""
    source = Checkout(tmp_path_factory.getbasetemp() / "published")
    if not source.root.exists():
        source.init()
        shutil.copytree(ROOT / "bot", source.root / "bot", ignore=shutil.ignore_patterns("__pycache__"))
        source.commit({n: (ROOT / n).read_bytes() for n in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml")})
    monkeypatch.setenv("PRE_COMMIT_HOME", str(source.root.with_name("pre-commit")))
    hooks = [{"id": "bot-apply"}]
    use_pre_commit(project, {"repo": str(source.root), "rev": source.head, "hooks": hooks})
    [python] = Path(os.environ["PRE_COMMIT_HOME"]).glob("repo*/py_env-*/bin/python")
    assert subprocess.run([python, "-c", "import pytest"], capture_output=True).returncode and python != sys.executable
    return project


@pytest.mark.long
@pytest.mark.parametrize("arguments", [[], ["-a"], ["words.py"]])
def test_installed_by_pre_commit_it_uses_the_projects_interpreter(installed, arguments):
    if arguments:
        whole_file_commit(installed, arguments)
    else:
        partly_staged_commit(installed)


@pytest.mark.model
def test_installed_by_pre_commit_on_a_real_model(installed, monkeypatch):
    monkeypatch.delenv("BOT_URL")
    print(partly_staged_commit(installed).out)
    installed.git("checkout", "test_words.py")
    assert commit(installed, "-a").code == 0
    assert run(installed, "pytest").code == 0
