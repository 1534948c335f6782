"""`bot apply` from end to end: attempts, commits and output."""

import json

from bot.core.settings import Settings
from tests.checkout import BASICS, RIGHT, RIGHT_LINE, SOLVED, STUB, TESTS, WRONG
from tests.scripted import fenced


def test_a_right_reply_becomes_one_commit(repo, server):
    server.say(RIGHT)
    start = repo.head
    ran = repo.apply()
    assert ran.code == 0, ran
    assert (ran.task["status"], ran.task["evidence"], ran.task["commit"]) == ("committed", "witnessed", repo.head)
    assert (ran.task["path"], ran.task["line"], ran.task["symbol"], ran.task["attempts"]) == ("words.py", 7, "slug", 1)
    assert repo.git("rev-parse", "HEAD^").strip() == start
    assert repo.read("words.py") == repo.git("show", "HEAD:words.py") == SOLVED
    assert repo.status == ""
    assert repo.git("log", "-1", "--format=%s") == "slug: lower-case it and join its words with dashes\n"
    trailers = repo.git("log", "-1", "--format=%(trailers)").split()
    assert trailers == ["Bot-Task:", ran.task["id"], "Bot-Model:", "scripted", "Bot-Evidence:", "witnessed"]
    assert 'assert slug("A b") == "a-b"' in server.prompts[0]
    assert "TODO" not in server.prompts[0] and "shout" not in server.prompts[0]


def test_attempts_differ_and_no_candidate_is_tested_twice(repo, server):
    repo.commit({"words.py": STUB.replace("raise NotImplementedError", "return title.strip()")})
    server.say(WRONG, WRONG.replace("title\n", "title  # again\n"), "I cannot help with that.", RIGHT)
    ran = repo.bot("apply")
    assert ran.code == 0 and "1 committed" in ran.out and f"+{RIGHT_LINE}" in ran.out and "\x1b" not in ran.out
    assert "the same edit as in attempt 1" in ran.err
    assert [body["options"]["temperature"] > 0 for body in server.requests] == [False, True, False, True]
    assert "'A b' == 'a-b'" in server.prompts[1]
    assert ["title.strip()" in prompt for prompt in server.prompts] == [True, True, False, False]
    identity = repo.bot("log", "--json").task["id"]
    history = repo.bot("show", identity[:4], "--json").task["history"]
    assert [bool(attempt["test_output"]) for attempt in history] == [True, False, False, False]
    assert "Attempt 3 (function, greedy, old body hidden)" in repo.bot("show", identity).out


def test_attempts_at_a_stub_with_examples_share_their_prompt(repo, server):
    repo.commit({"words.py": STUB.replace("a URL.", "a URL, as slug('A b') is a-b.")})
    server.say("    return title\n", ' title.lower().split()\n    return "-".join(result)\n')
    assert repo.apply().task["attempts"] == 2
    assert server.prompts[1] == server.prompts[0] + "\n    result =" and "fails" not in server.prompts[0]
    assert '    result = title.lower().split()\n    return "-".join(result)\n' in repo.read("words.py")


def test_a_short_reply_limits_the_room_of_the_next(repo, server):
    server.say(WRONG, RIGHT)
    repo.apply()
    first, second = (body["options"]["num_predict"] - Settings().reasoning_tokens for body in server.requests)
    assert second < first / 2


def test_a_task_that_fails_leaves_everything_untouched(repo, server):
    server.say(WRONG)
    before = repo.state()
    ran = repo.apply()
    assert (ran.code, ran.task["status"], ran.task["attempts"]) == (1, "failed", 8)
    assert "test_words.py::test_slug still fails" in ran.task["reason"]
    assert repo.state() == before


def test_a_dry_run_changes_nothing_and_can_be_accepted(repo, server):
    server.say(RIGHT)
    before = repo.state()
    ran = repo.apply("--dry-run")
    assert (ran.code, ran.task["status"], ran.task["evidence"]) == (0, "skipped", "witnessed")
    assert f"+{RIGHT_LINE}" in ran.task["diff"] and repo.state() == before
    assert repo.bot("accept", ran.task["id"]).code == 0
    assert repo.git("show", "HEAD:words.py") == SOLVED


def test_auto_asks_a_large_model_for_a_diff_until_one_does_not_apply(repo, server):
    server.models = [{"name": "coder:7b"}]
    server.say(fenced("--- a/words.py\n+++ b/words.py\n@@ -1 +1 @@\n-    nothing like it\n+    pass\n", "diff"), RIGHT)
    assert repo.apply("--url", f"{server.url}/v1").task["status"] == "committed"
    assert ["unified diff" in prompt for prompt in server.prompts] == [True, False]
    assert server.requests[1]["messages"][-1]["role"] == "assistant"


def test_addressed_tasks_come_first_and_the_rest_is_named(repo, server):
    repo.commit({"a.py": "def a():\n    # todo something\n    return 1\n"})
    server.say(RIGHT)
    ran = repo.apply("--max-tasks", "1", "--branch", "bot/slug")
    assert ran.task["symbol"] == "slug" and "taking 1 of 2 tasks" in ran.err
    assert [task["path"] for task in json.loads(ran.out)["left"]] == ["a.py"]
    assert repo.git("branch", "--show-current") == "bot/slug\n"
    assert repo.git("show", "main:words.py") == STUB and repo.status == ""


def test_a_function_in_a_long_file_is_edited_within_a_small_window(empty, server):
    filler = "".join(f"def filler_{n}(value):\n    total = value + {n}\n    return total\n\n\n" for n in range(1000))
    empty.commit(BASICS | {"words.py": filler + STUB, "test_words.py": TESTS})
    server.say(RIGHT)
    assert empty.apply().task["status"] == "committed"
    assert empty.read("words.py") == filler + SOLVED
    body = server.requests[0]
    assert (body["options"]["num_ctx"], body["truncate"], body["shift"]) == (4096, False, False)
    assert len(server.prompts[0]) < 1000


def test_a_target_too_large_for_the_window_is_refused_unsent(repo, server):
    repo.commit({"words.py": STUB.replace("    raise Not", "    title = title.strip('xyz')\n" * 900 + "    raise Not")})
    ran = repo.apply("--edit-format", "diff", "--window", "4096")  # so that it is shown whole
    assert ran.task["status"] == "failed" and "does not fit the window of 4096" in ran.task["reason"]
    assert server.requests == []


def test_unittest_projects_have_results_by_test(repo, server):
    tests = "import unittest\nfrom words import slug\n\n\nclass Case(unittest.TestCase):\n"
    tests += "    @unittest.expectedFailure\n    def test_slug(self):\n        self.assertEqual(slug('A b'), 'a-b')\n"
    repo.commit({"test_words.py": tests})
    server.say(WRONG, RIGHT)
    ran = repo.apply("--test-cmd", "python -m unittest")
    assert (ran.task["status"], ran.task["evidence"], ran.task["attempts"]) == ("committed", "witnessed", 2)
    assert "expectedFailure" not in repo.git("show", "HEAD:test_words.py")


def test_nothing_to_do_needs_no_server(empty):
    empty.commit({"a.py": "x = 1\n"})
    ran = empty.apply("--url", "not a url")
    assert (ran.code, ran.tasks) == (0, [])


def test_text_stays_text_in_messages_and_terminals(repo, server):
    comment = "$(touch pwned) \x1b[2J [red]x[/red]\n    # Signed-off-by: nobody"
    repo.commit({"words.py": STUB.replace("with dashes", comment)})
    server.say(RIGHT)
    listed, ran = repo.bot("list"), repo.bot("apply")
    assert ran.code == 0 and "[red]x[/red]" in listed.out
    assert "\x1b" not in listed.out + ran.out + ran.err + repo.git("log", "-1")
    assert "Signed-off-by" not in repo.git("log", "-1", "--format=%(trailers)") and repo.status == ""


def test_errors_name_the_cause_and_exit_with_2(repo, tmp_path):
    repo.write({".bot.toml": "atempts = 3\n"})
    ran = repo.apply()
    assert ran.code == 2 and "`atempts`" in ran.err and "Did you mean `attempts`?" in ran.err
    assert "atempts" in json.loads(ran.out)["error"]["message"]
    repo.write({".bot.toml": ""})
    for arguments, cwd, cause in [
        (["nowhere.py"], ".", "nowhere.py does not exist"),
        (["--since", "nope"], ".", "`nope` is no commit"),
        (["--test-cmd", "no-such-runner"], ".", "could not start"),
        (["--branch", "a..b"], ".", "cannot be the name of a branch"),
        ([], tmp_path, "not in a git repository"),
    ]:
        ran = repo.bot("apply", *arguments, cwd=cwd)
        assert ran.code == 2 and cause in ran.err and "hint: " in ran.err, ran
