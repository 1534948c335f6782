"""Git as people have it."""

import os
import subprocess
import sys

import pytest

from bot.core.change import FileEdit
from bot.edit.uncommitted import dropped_line
from tests.checkout import RIGHT, RIGHT_LINE, SOLVED, STUB, TESTS, Checkout
from tests.test_reply import slug

pytestmark = pytest.mark.integration

COMMENT = STUB[STUB.index("    # TODO") : STUB.index("    raise")]


@pytest.fixture(autouse=True)
def right_reply(server):
    server.say(RIGHT)


def commits(repo, *arguments, **options):
    ran = repo.apply(*arguments, **options)
    assert ran.task["status"] == "committed", ran
    return ran


def meanwhile(server, action):
    server.say(lambda body: (action(), RIGHT)[1])


def test_staged_unstaged_and_untracked_work_stays_as_it_was(repo):
    repo.commit({"words.py": STUB.replace(COMMENT, ""), "gone.txt": "x"})
    staged, unstaged = "import os\n", "# mine\n"
    repo.write({"words.py": staged + STUB.replace(COMMENT, ""), "new.txt": "staged"})
    repo.git("add", "-A")
    repo.write({"words.py": staged + STUB + unstaged, "new.txt": "unstaged", "loose.txt": "untracked", "soon.txt": "x"})
    repo.git("add", "-N", "soon.txt")
    (repo.root / "gone.txt").unlink()
    status = repo.status
    commits(repo)
    assert repo.git("show", "HEAD:words.py") == SOLVED
    assert repo.git("show", ":words.py") == staged + SOLVED
    assert repo.read("words.py") == staged + SOLVED + unstaged
    assert repo.status == status and repo.git("show", ":new.txt") == "staged" and not repo.git("stash", "list")
    assert repo.git("show", "--name-only", "--format=") == "words.py\n"


def test_an_edit_that_needs_uncommitted_work_is_applied_and_can_be_undone(repo, server):
    helper = "def parts(text):\n    return text.lower().split()\n\n\n"
    repo.write({"words.py": helper + STUB})
    server.say(slug('return "-".join(parts(title))'))
    start = repo.head
    ran = repo.apply()
    assert (ran.code, ran.task["status"]) == (0, "applied") and "`parts` is not defined" in ran.task["reason"]
    assert repo.head == start and repo.status == " M words.py\n" and "join(parts(title))" in repo.read("words.py")
    assert repo.bot("undo").code == 0
    assert repo.read("words.py") == helper + STUB


def test_an_uncommitted_line_in_the_target_is_not_dropped(repo):
    mine = STUB.replace(COMMENT, f"    debugging = True\n{COMMENT}")
    repo.write({"words.py": mine})
    ran = repo.apply()
    assert ran.task["status"] == "held" and "debugging = True" in ran.task["reason"] and repo.read("words.py") == mine
    assert repo.bot("accept", ran.task["id"]).code == 0 and repo.read("words.py") == SOLVED


@pytest.mark.parametrize(
    ("mine", "edited", "is_lost"),
    [
        ("limit = 86400", "limit = 100", True),
        ("limit = 86400", "limit = 86401", True),
        ("limit = 86400", "limit = 86400 * 2", False),
        ("limit = 100", "limit = 200", False),
        ("limit = 100 * 100", "limit = 100 * 2", True),
    ],
)
def test_a_changed_line_must_keep_what_the_user_typed_into_it(mine, edited, is_lost):
    committed, before, after = (f"def f():\n    {line}\n    return limit\n" for line in ("limit = 100", mine, edited))
    assert dropped_line(FileEdit("m.py", before, after), committed.encode()) == (mine if is_lost else None)


def test_a_repository_without_commits(empty):
    empty.write({"words.py": STUB, "test_words.py": TESTS})
    assert empty.apply().task["status"] == "applied" and empty.read("words.py") == SOLVED


def test_a_file_edited_during_the_run_keeps_the_edit(repo, server):
    meanwhile(server, lambda: repo.write({"words.py": STUB + "# typed meanwhile\n"}))
    commits(repo)
    assert (repo.git("show", "HEAD:words.py"), repo.read("words.py")) == (SOLVED, SOLVED + "# typed meanwhile\n")


def test_the_target_edited_during_the_run_is_not_overwritten(repo, server):
    mine, start = STUB.replace("raise NotImplementedError", "return 'mine'"), repo.head
    meanwhile(server, lambda: repo.write({"words.py": mine}))
    assert repo.apply().task["status"] == "held"
    assert (repo.read("words.py"), repo.head) == (mine, start)


@pytest.mark.parametrize("move", [("commit", "--allow-empty", "-m", "Mine"), ("switch", "-c", "other")])
def test_a_branch_that_moved_is_left_alone(repo, server, move):
    meanwhile(server, lambda: repo.git(*move))
    ran = repo.apply()
    assert ran.task["status"] == "held" and "moved" in ran.task["reason"]
    assert "Bot-Task" not in repo.git("log", "--all") and repo.status == ""


def test_two_bots_at_once(repo, server):
    second = []
    meanwhile(server, lambda: second.append(repo.apply()))
    commits(repo)
    assert second[0].code == 2 and "another bot" in second[0].err


def test_a_linked_worktree_with_a_detached_head_from_a_subfolder(repo, tmp_path):
    repo.commit({"sub/keep": ""})
    repo.git("worktree", "add", "--detach", str(tmp_path / "linked"))
    before, linked = repo.state(), Checkout(tmp_path / "linked")
    commits(linked, "../words.py", cwd="sub")
    assert linked.git("show", "HEAD:words.py") == SOLVED and linked.status == "" and repo.state() == before
    assert len(repo.git("worktree", "list").splitlines()) == 2


def test_submodules_from_outside_and_inside(repo, tmp_path):
    outer = Checkout(tmp_path / "outer").init()
    outer.git("submodule", "add", str(repo.root), "module")
    outer.commit({"words.py": STUB, "test_words.py": f"open('module/words.py').close()\n{TESTS}"})
    module = Checkout(outer.root / "module")
    commits(outer, "--test-cmd", "pytest --disable-plugin-autoload test_words.py")
    assert module.read("words.py") == STUB and outer.status == ""
    commits(module)
    assert module.git("show", "HEAD:words.py") == SOLVED and module.status == ""


def test_a_shallow_sparse_clone(repo, tmp_path):
    repo.commit({"data/needed.txt": "x", "test_words.py": f"open('data/needed.txt').close()\n{TESTS}"})
    repo.git("clone", "--depth=1", "--sparse", f"file://{repo.root}", str(tmp_path / "clone"))
    clone = Checkout(tmp_path / "clone")
    commits(clone)
    assert clone.status == "" and not (clone.root / "data").exists()
    assert clone.git("show", "--name-only", "--format=") == "words.py\n"


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_an_operation_in_progress_is_refused(repo, operation):
    repo.git("switch", "-c", "other")
    repo.commit({"a.txt": "theirs"})
    repo.git("switch", "main")
    repo.commit({"a.txt": "ours"})
    repo.git(operation, "other", check=False)
    before = repo.state()
    ran = repo.apply()
    assert ran.code == 2 and f"a {operation} is in progress" in ran.err and repo.state() == before


@pytest.mark.parametrize("autocrlf", ["true", "false"])
def test_line_ends_marks_modes_links_and_odd_names(repo, autocrlf):
    def saved(text, ending="\r\n"):
        return b"\xef\xbb\xbf" + text.replace("    ", "\t").rstrip("\n").replace("\n", ending).encode()

    name = 'my dir/-wörds [1] "*".py'
    repo.git("config", "core.autocrlf", autocrlf)
    repo.write({name: saved(STUB)})
    (repo.root / name).chmod(0o755)
    (repo.root / "words.py").unlink()
    (repo.root / "words.py").symlink_to(name)
    repo.commit({})
    commits(repo)
    assert (repo.root / name).read_bytes() == saved(SOLVED) and os.access(repo.root / name, os.X_OK)
    blob = subprocess.check_output(["git", "show", f"HEAD:{name}"], cwd=repo.root)
    assert blob == saved(SOLVED, "\n" if autocrlf == "true" else "\r\n")
    assert repo.status == "" and (repo.root / "words.py").is_symlink() and "mode" not in repo.git("show", "--summary")


def test_identity_signature_and_hooks(repo, tmp_path):
    signer = tmp_path / "signer"
    signature = "printf -- '-----BEGIN PGP SIGNATURE-----\\nmine\\n-----END PGP SIGNATURE-----\\n'"
    signer.write_text(f"#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n{signature}\n")
    signer.chmod(0o755)
    for setting in (("user.name", "Local"), ("commit.gpgsign", "true"), ("gpg.program", str(signer))):
        repo.git("config", *setting)
    repo.hook("pre-commit", "git diff --cached --name-only > staged")
    repo.hook("commit-msg", 'echo "Branch: $(git branch --show-current) $(cat staged)" >> "$1"')
    repo.hook("post-commit", f"git rev-parse HEAD > {tmp_path}/after")
    commits(repo)
    commit = repo.git("cat-file", "commit", "HEAD")
    assert "author Local <" in commit and "gpgsig" in commit and commit.endswith("Branch: main words.py\n")
    assert (tmp_path / "after").read_text().strip() == repo.head


def test_a_hook_that_refuses_holds_the_edit(repo):
    repo.hook("pre-commit", "echo not today; exit 1")
    before = repo.state()
    ran = repo.apply()
    assert ran.task["status"] == "held" and "not today" in ran.task["reason"] and repo.state() == before


@pytest.mark.parametrize("separator", ["'-'", "'+'"])
def test_what_a_formatter_changes_is_tested_again(repo, separator, tmp_path):
    script = f"""old = open("words.py").read()
new = old.replace('"-"', "{separator}")
open("words.py", "w").write(new)
raise SystemExit(old != new)"""
    (tmp_path / "format.py").write_text(script)
    repo.hook("pre-commit", f"{sys.executable} {tmp_path}/format.py")
    ran = repo.apply()
    expected = ("committed", SOLVED.replace('"-"', "'-'")) if separator == "'-'" else ("held", STUB)
    assert (ran.task["status"], repo.git("show", "HEAD:words.py")) == expected and repo.status == ""


def test_undo_keeps_later_work(repo):
    commits(repo)
    repo.commit({"words.py": "import os\n" + SOLVED})
    repo.write({"words.py": "import os\n" + SOLVED + "# mine\n"})
    assert repo.bot("undo", env=os.environ | {"BOT_URL": "not a url"}).code == 0
    assert repo.git("show", "HEAD:words.py") == "import os\n" + STUB
    assert repo.read("words.py") == "import os\n" + STUB + "# mine\n"
    assert "no commit on this branch to undo" in repo.bot("undo").err
    headings = [line for line in repo.bot("log").out.splitlines() if not line.startswith(" ")]
    assert [line.split()[-1] for line in headings] == ["undo", "apply"]


def test_undo_refuses_to_overwrite_later_work(repo):
    commits(repo)
    repo.write({"words.py": SOLVED.replace(RIGHT_LINE, "    return 'mine'\n")})
    before = repo.state()
    assert repo.bot("undo").code == 2 and repo.state() == before


def test_state_from_a_later_format_is_not_touched(repo):
    repo.write({".git/bot/format": "99\n"})
    assert all("format 99" in repo.bot(command).err for command in ("apply", "log"))
