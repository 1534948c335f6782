"""The Action's own steps, for each trigger, against a bare remote and a loopback API."""

from contextlib import closing

import pytest

from bot.frontends.github.selection import Shard
from tests.actions_runner import Runner, comment_event, pull_event, push_event, review_event
from tests.checkout import BASICS, RIGHT, RIGHT_LINE, SOLVED, STUB, TESTS, WRONG
from tests.conftest import break_bubblewrap, break_nono
from tests.github import ACTIONS, BASIC, READER, TOKEN, WRITER, GitHub
from tests.scripted import fenced

pytestmark = pytest.mark.integration

OLD_TASK = {"old.py": "def old():\n    # TODO(bot): this was here before\n    return 1\n"}
NO_COMMENT = STUB.replace("    # TODO(bot): lower-case it and join its words with dashes\n", "")
DISPATCH = ("workflow_dispatch", {"ref": "refs/heads/main", "inputs": None})


@pytest.fixture
def github(tmp_path):
    with closing(GitHub(tmp_path / "github")) as stand_in:
        yield stand_in


@pytest.fixture
def author(empty, github, server):
    """A developer's clone, on a branch whose pull request adds a task."""
    server.say(RIGHT)
    empty.git("remote", "add", "origin", str(github.bare.root))
    publish(empty, BASICS | OLD_TASK)
    empty.git("switch", "-qc", "feature")
    publish(empty, {"words.py": STUB, "test_words.py": TESTS, "plain.py": "# TODO: not for the bot\n"})
    github.open_pull("feature")
    return empty


@pytest.fixture
def job(github, author, tmp_path):
    return lambda event, **inputs: Runner(github, tmp_path).run(*event, **inputs)


def publish(clone, files):
    clone.commit(files)
    clone.git("push", "-q", "origin", "HEAD")
    return clone.head


def on_main(clone, files):
    clone.git("switch", "-q", "main")
    return publish(clone, files)


def tip(github, revision="feature"):
    return github.bare.git("rev-parse", revision).strip()


def words(github, branch="feature"):
    return github.bare.git("show", f"{branch}:words.py")


def replies(github, kind="issues"):
    return [comment["body"] for comment in github.comments[kind] if comment["user"] == ACTIONS]


def test_a_pull_request_gets_the_tasks_that_it_adds_done(job, github, author):
    start = author.head
    on_main(author, {"old.py": ""})  # the branch still has that task, but did not add it
    ran = job(pull_event())
    assert ran.outputs == {"status": "done", "commits": "1", "commit": tip(github), "pull-request": "1"}, ran.log
    assert (ran.code, words(github), tip(github, "feature^")) == (0, SOLVED, start)
    assert github.bare.git("log", "-1", "--format=%an", "feature") == "github-actions[bot]\n"
    [reply] = replies(github)
    assert reply.endswith(ran.summary) and "**bot:** 1 committed (" in reply
    assert all(part in reply for part in (tip(github), "witnessed", "test_words.py::test_slug", f"+{RIGHT_LINE}"))
    assert job(pull_event()).outputs["commits"] == "0" and replies(github) == [reply]


def test_a_failure_is_reported_in_the_reply_that_the_next_run_updates(job, github, author, server):
    server.say(WRONG, RIGHT)
    ran = job(pull_event(), attempts="1")
    assert (ran.code, ran.outputs["status"], tip(github)) == (1, "failed", author.head)
    [reply] = replies(github)
    assert "still fails" in reply and "+    return title\n" in reply and "AssertionError" in reply
    assert job(push_event("feature", "0" * 40)).code == 0
    [reply] = replies(github)
    assert "1 committed" in reply and "still fails" not in reply


def test_a_written_request_in_a_comment(job, github, author, server):
    publish(author, {"words.py": NO_COMMENT})
    ran = job(comment_event(github, "/BOT make `slug` lower-case the title\r\nand join its words with dashes"))
    assert (ran.code, words(github)) == (0, SOLVED), ran.log
    assert "join its words with dashes" in server.prompts[-1] and "1 committed" in replies(github)[0]


def test_a_question_is_answered_and_nothing_is_pushed(job, github, author, server):
    server.say("It doubles `n`, @someone.")
    ran = job(comment_event(github, "/bot what does `double` do?"))
    assert (ran.code, tip(github)) == (0, author.head), ran.log
    assert "```text\nIt doubles `n`, @someone." in replies(github)[0]


def test_an_undo_is_refused_rather_than_made_on_the_runner_alone(job, github):
    assert job(comment_event(github, "/bot undo")).outputs["status"] == "refused" and "bot undo" in replies(github)[0]


def test_a_review_comment_names_the_lines_also_after_they_have_moved(job, github, author):
    commented = publish(author, {"words.py": NO_COMMENT})
    moved = "".join(f"A{number} = {number}\n" for number in range(9))
    publish(author, {"words.py": moved + NO_COMMENT})
    github.add_comment("pulls", "This is not finished.", READER)
    lines = {"original_commit_id": commented, "original_start_line": 6, "original_line": 7, "in_reply_to_id": 1}
    ran = job(review_event(github, "/bot make it lower-case and join its words with dashes", **lines))
    assert (ran.code, words(github)) == (0, moved + SOLVED), ran.log
    [reply] = replies(github, "pulls")
    assert "1 committed" in reply and github.comments["pulls"][-1]["in_reply_to_id"] == 1 and not replies(github)


def test_a_review_comment_on_lines_that_are_gone_is_refused(job, github, author, server):
    lines = {"original_commit_id": author.head, "original_line": 7}
    publish(author, {"words.py": SOLVED})
    for fields, reason in [({}, "have changed"), ({"side": "LEFT"}, "removed lines"), ({"path": "gone.py"}, "no file")]:
        assert job(review_event(github, "/bot fix", **lines, **fields)).outputs["status"] == "refused"
        assert reason in replies(github, "pulls")[-1]
    assert server.headers == []


def test_a_push_takes_only_what_it_added(job, github, author, server):
    before = author.head
    publish(author, {"words.py": "# moved\n" + STUB})
    assert job(push_event("feature", before)).outputs["commits"] == "0" and not server.headers and not replies(github)
    github.pulls.clear()
    ran = job(push_event("feature", "1" * 40, forced=True))
    assert (ran.outputs["pull-request"], words(github)) == ("", "# moved\n" + SOLVED) and "1 committed" in ran.summary


def test_a_push_to_the_default_branch_gets_a_pull_request(job, github, author):
    before = tip(github, "main")
    after = on_main(author, {"words.py": STUB, "test_words.py": TESTS})
    assert job(push_event("main", before)).outputs["pull-request"] == "2"
    assert (tip(github, "main"), words(github, "bot/run-7")) == (after, SOLVED)


def test_a_dispatch_opens_a_pull_request_for_its_request(job, github, author):
    start = on_main(author, {"words.py": NO_COMMENT, "test_words.py": TESTS})
    ran = job(DISPATCH, request="make `slug` lower-case the title and join its words with dashes")
    assert (ran.code, ran.outputs["pull-request"]) == (0, "2"), ran.log
    assert [github.pulls[1][end]["ref"] for end in ("head", "base")] == ["bot/run-7", "main"]
    assert (tip(github, "main"), words(github, "bot/run-7")) == (start, SOLVED) and "1 committed" in replies(github)[0]


def test_scheduled_shards_share_one_pull_request_and_propose_nothing_twice(job, github, author, server):
    names = [next(f"m{n}" for n in range(99) if Shard(i, 2).has(f"m{n}.py")) for i in (1, 2)]
    stub = STUB.replace("TODO(bot)", "TODO")
    expected = "import pytest\n" + TESTS.replace("def test_slug", "@pytest.mark.xfail\ndef test_slug")
    tests = {f"test_{name}.py": expected.replace("words", name) for name in names}
    on_main(author, {"old.py": ""} | {f"{name}.py": stub for name in names} | tests)
    schedule, second = ("schedule", {"schedule": "17 2 * * *"}), []
    github.before_push.append(lambda: second.append(job(schedule, shard="2/2")))  # it wins the race for the branch
    runs = [job(schedule, shard="1/2"), *second]
    assert [(ran.outputs["commits"], ran.outputs["pull-request"]) for ran in runs] == [("1", "2")] * 2
    assert [github.bare.git("show", f"bot/run-7:{name}.py") for name in names] == [SOLVED] * 2
    server.requests.clear()
    assert job(schedule, run_id=8).outputs["commits"] == "0" and server.requests == []
    assert len(github.pulls) == len(replies(github)) == 2


def test_events_that_are_not_for_the_bot_leave_no_trace(job, github, author, server):
    for event, reason in [
        (comment_event(github, "/bot", READER), "reader may not write"),
        (comment_event(github, "/bot", {"login": "stranger", "type": "User"}), "stranger may not write"),
        (comment_event(github, "/bot", ACTIONS), "comes from a bot"),
        (comment_event(github, "/bottle, or /bot"), "starts with /bot"),
        (comment_event(github, "/bot", WRITER, number=9), "not on a pull request"),
        (push_event("feature", author.head, ref="refs/tags/v1"), "is no branch"),
    ]:
        ran = job(event)
        assert (ran.code, ran.outputs["status"]) == (0, "ignored") and reason in ran.log
    assert {method for method, _ in github.requests} == {"GET"} and server.headers == []


def test_a_fork_is_refused_before_anything_is_fetched(github, author, server, tmp_path):
    github.pulls[0]["head"]["repo"]["id"] = 2
    runner = Runner(github, tmp_path)
    assert runner.run(*pull_event()).outputs["status"] == "ignored"
    assert runner.run(*comment_event(github, "/bot")).outputs["status"] == "refused"
    assert "comes from a fork" in replies(github)[0] and server.headers == []
    assert runner.workspace.git("cat-file", "-t", author.head, check=False) == ""


def test_settings_come_from_the_workflow_and_the_base_branch(job, github, author, server):
    publish(author, {".bot.toml": 'test_cmd = "true"\nrequire = "passing"\nattempts = 5\n'})
    on_main(author, {".bot.toml": 'attempts = 2\nmodel = "absent"\n'})
    server.say(WRONG)
    ran = job(comment_event(github, "/bot"), model="scripted")
    assert (ran.outputs["status"], len(server.requests)) == ("failed", 2)


def test_the_sandbox_is_required(job, github, server, private_home, tmp_path, monkeypatch):
    (private_home / ".config/bot").mkdir(parents=True)
    (private_home / ".config/bot/config.toml").write_text('sandbox = "off"\n')
    break_bubblewrap(tmp_path, monkeypatch)
    break_nono(tmp_path, monkeypatch)
    ran = job(pull_event(), sandbox="")
    assert (ran.code, ran.outputs["status"], server.headers) == (2, "error", [])
    assert "the sandbox is required" in replies(github)[0]


def test_it_works_without_bubblewrap(job, github, tmp_path, monkeypatch):
    break_bubblewrap(tmp_path, monkeypatch)
    assert job(pull_event(), sandbox="").outputs["commits"] == "1" and words(github) == SOLVED


def test_even_without_the_sandbox_tests_do_not_find_the_token(github, author, tmp_path, monkeypatch):
    runner = Runner(github, tmp_path)
    header, included = (f"http.{github.url}/.extraheader", f"AUTHORIZATION: basic {BASIC}"), runner.temp / "credentials"
    runner.workspace.git("config", *header)  # as actions/checkout does it up to v5
    runner.workspace.git("config", "--file", str(included), *header)  # and from v6
    runner.workspace.git("config", f"includeIf.gitdir:{runner.workspace.root}/.git.path", str(included))
    runner.workspace.git("remote", "set-url", "origin", github.url.replace("//", f"//x-access-token:{TOKEN}@"))
    runner.workspace.hook("pre-push", "exit 1")
    search = f"""
import os, pathlib, psutil

def test_no_token():
    files = [path for path in pathlib.Path({str(runner.folder)!r}).rglob("*") if path.is_file()]
    bot = next(parent for parent in psutil.Process().parents() if "--token-stdin" in parent.cmdline())
    seen = repr([dict(os.environ), bot.environ(), bot.cmdline(), [path.read_bytes() for path in files]])
    assert "repositoryformatversion" in seen
    assert {TOKEN[::-1]!r}[::-1] not in seen and {BASIC[::-1]!r}[::-1] not in seen
"""
    publish(author, {"test_token.py": search})
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("BOT_PASS_ENV", "*")
    config = runner.workspace.read(".git/config")
    ran = runner.run(*pull_event(), sandbox="off")
    assert (ran.code, words(github)) == (0, SOLVED), ran.log
    assert runner.workspace.read(".git/config") == config and BASIC in included.read_text()


def test_an_edit_is_verified_again_on_a_branch_that_moved(job, github, author, server):
    stricter = {"test_more.py": TESTS.replace('"A b"', '"A  b"')}
    github.before_push.append(lambda: publish(author, stricter))
    server.say(fenced('def slug(title):\n    return title.lower().replace(" ", "-")\n'), RIGHT)
    ran = job(pull_event())
    assert (ran.code, words(github), tip(github, "feature^"), len(server.requests)) == (0, SOLVED, author.head, 2)


@pytest.mark.parametrize(
    ("refspec", "reason"), [("+main:feature", "removed or reworded"), (":feature", "branch was deleted")]
)
def test_a_branch_that_was_rewound_or_deleted_stays_so(job, github, author, server, refspec, reason):
    refs = []

    def reply(_):
        author.git("push", "-q", "origin", refspec)
        refs.append(github.bare.git("for-each-ref"))
        return RIGHT

    server.say(reply)
    assert job(pull_event()).code == 1 and [github.bare.git("for-each-ref")] == refs and reason in replies(github)[0]


def test_a_refused_push_leaves_the_diff_in_the_reply(job, github, author):
    (github.bare.root / "hooks/pre-receive").write_text("#!/bin/sh\necho protected branch\nexit 1\n")
    (github.bare.root / "hooks/pre-receive").chmod(0o755)
    assert (job(pull_event()).code, tip(github)) == (1, author.head)
    assert all(part in replies(github)[0] for part in ("1 held", "protected branch", f"+{RIGHT_LINE}"))


def test_text_from_branches_tasks_and_models_stays_text(job, github, author, server, tmp_path):
    branch = github.pulls[0]["head"]["ref"] = "x$(>made);`>made`"
    author.git("switch", "-qc", branch)
    publish(author, {"words.py": STUB.replace("with dashes", "for @someone $(>made) ##[error]task")})
    server.say(fenced(f'def slug(title):\n    _ = """\n    ::error::model\n    """\n{RIGHT_LINE}'))
    ran = job(pull_event())  # which checks that the runner would obey no line of the log
    assert ran.outputs["commit"] == tip(github, branch) and "::error::model" in ran.log
    assert "@someone" not in github.bare.git("log", branch) and not list(tmp_path.rglob("made"))


@pytest.mark.long
def test_the_action_installs_the_bot_itself(job, github):
    assert (job(pull_event(), command="").code, words(github)) == (0, SOLVED)


@pytest.mark.model
@pytest.mark.parametrize("asked_in_review", [False, True])
def test_a_pull_request_on_a_real_model(job, github, author, monkeypatch, asked_in_review):
    monkeypatch.delenv("BOT_URL")
    event = pull_event()
    if asked_in_review:
        lines = {"original_commit_id": publish(author, {"words.py": NO_COMMENT}), "original_line": 7}
        event = review_event(github, "/bot make it lower-case and join its words with dashes", **lines)
    ran = job(event)
    assert (ran.code, ran.outputs["commit"]) == (0, tip(github)) and "TODO" not in words(github), ran.log


@pytest.mark.parametrize("is_comment", [True, False])
def test_fix_pushes_a_commit_for_the_red_test_and_one_for_each_finding(job, github, author, is_comment):
    publish(author, {"words.py": NO_COMMENT, "ruff.toml": "lint.select = ['F', 'Q']\n", "a.py": "import os\nx = 'a'\n"})
    ran = job(comment_event(github, "/bot fix")) if is_comment else job(pull_event(), request="fix")
    assert (ran.outputs["status"], ran.outputs["commits"]) == ("done", "3"), ran.log
    assert words(github) == SOLVED and github.bare.git("show", "feature:a.py") == 'x = "a"\n'
