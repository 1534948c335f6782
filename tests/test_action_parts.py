"""The Action's API client, replies, Markdown and workflow files, each by itself."""

import re
import shutil
import subprocess
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import ValidationError
from markdown_it import MarkdownIt

from bot.core.errors import BotError
from bot.core.outcome import Attempt, Outcome
from bot.core.task import Task
from bot.frontends.github.api import Api, ApiError
from bot.frontends.github.markdown import COMMENT_LIMIT, report
from bot.frontends.github.reply import ReplyComment
from bot.frontends.github.selection import Shard
from bot.frontends.github.workflow import minimal_workflow
from tests import github_schemas
from tests.github import READER, REPOSITORY, TOKEN, WRITER, GitHub
from tests.hooked import ROOT

PLACEHOLDER = "OWNER/bot@COMMIT"
PIECES = [
    "@someone",
    "`",
    "```",
    "`" * 300,
    "~~~",
    "\n",
    "\r",
    "\n\n",
    " ",
    "\t",
    "\\",
    "<img>",
    "</details>",
    "é",
    "#",
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@pytest.fixture
def github(tmp_path):
    with closing(GitHub(tmp_path)) as stand_in:
        yield stand_in


@pytest.fixture
def api(github):
    yield Api(github.api_url, REPOSITORY, TOKEN)
    assert not github.violations


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr("bot.frontends.github.api.time.sleep", waited.append)
    return waited


def failed(text):
    attempt = Attempt("function", diff=text, test_output=text)
    return Outcome(Task("id", text, 1, text, text), "failed", text, diff=text, answer=text, attempts=(attempt,))


def test_rate_limits_and_outages_are_waited_out(github, api, waits):
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": int(time.time()) + 100}
    github.faults = [(429, {"retry-after": "7"}, b""), (403, spent, b""), (403, {}, b"A secondary rate limit")]
    assert api.send("POST", "issues/1/comments", {"body": "once"})["id"] == 1
    github.faults = [(502, {}, b"")]
    assert len(list(api.pages("issues/1/comments"))) == 1
    assert waits == [7, pytest.approx(95, abs=7), 60, 0.5]


@pytest.mark.parametrize(
    ("method", "fault", "tries", "hint"),
    [
        ("POST", (502, {}, b""), 1, "again later"),
        ("PATCH", (502, {}, b""), 4, "again later"),
        ("POST", (403, {"retry-after": "3600"}, b""), 1, "again later"),
        ("POST", (403, {}, b"Resource not accessible by integration"), 1, "pull-requests: write"),
        ("POST", (200, {}, b"<html>"), 1, "GITHUB_API_URL"),
    ],
)
def test_other_failures_end_with_a_next_step(github, api, waits, method, fault, tries, hint):
    github.faults = [fault] * 9
    with pytest.raises(ApiError) as raised:
        api.send(method, "issues/1/comments", {"body": ""})
    assert len(github.requests) == tries and hint in raised.value.hint


def test_a_next_page_outside_the_api_is_not_asked_for(github, api):
    github.faults = [(200, {"Link": f'<{github.url}/api/other>; rel="next"'}, b"[]")]
    with pytest.raises(ApiError, match="next page"):
        list(api.pages("pulls"))
    assert len(github.requests) == 1


@pytest.mark.parametrize("personal_token", [False, True])
def test_the_reply_is_found_on_a_later_page_and_no_lookalike_is_touched(github, api, personal_token):
    github.user = WRITER if personal_token else github.user
    ReplyComment(api, 1, {}, Shard(1, 1)).write("first")
    lookalike = github.comments["issues"].pop()["body"]
    for _ in range(101):
        github.add_comment("issues", lookalike, READER)
    ReplyComment(api, 1, {}, Shard(1, 1)).write("second")
    reply = ReplyComment(api, 1, {}, Shard(1, 1))
    reply.write("third")
    assert [comment["body"].split()[-1] for comment in github.comments["issues"]] == ["first"] * 101 + ["third"]
    github.comments["issues"].pop()
    reply.write("after it was deleted")
    assert github.comments["issues"][-1]["body"].endswith("after it was deleted")


@given(hostile, hostile)
def test_foreign_text_is_rendered_as_code_only(text, remark):
    page = MarkdownIt().render(report([failed(text)], remark, "log", COMMENT_LIMIT))
    outside = re.sub(r"(?s)<code.*?</code>", "", page)
    assert "@" not in outside and "img" not in outside and outside.count("</details>") == bool(text)


@pytest.mark.parametrize(
    ("count", "text"), [(1, "語" * 200_000), (10, "`" * 20_000), (300, "line\n" * 100)], ids=range(3)
)
def test_a_report_of_any_size_fits_a_comment(count, text):
    markdown = report([failed(text)] * count, text, "log", COMMENT_LIMIT)
    assert COMMENT_LIMIT / 2 < len(markdown.encode()) <= COMMENT_LIMIT and "more characters]" in markdown
    assert markdown.count("#### Failed") + sum(map(int, re.findall(r"The log has (\d+) more", markdown))) == count


@given(st.text(st.characters(codec="utf-8")), st.integers(1, 9))
def test_each_file_is_in_one_shard(path, count):
    assert sum(Shard.parse(f"{number}/{count}").has(path) for number in range(1, count + 1)) == 1


@pytest.mark.parametrize("text", ["0/2", "3/2", "1", "1/0", "a/b"])
def test_other_shards_are_refused(text):
    with pytest.raises(BotError, match="is no shard"):
        Shard.parse(text)


def test_outside_a_job_the_command_says_so(empty):
    ran = empty.bot("action")
    assert ran.code == 2 and "GITHUB_EVENT_NAME is not set" in ran.err


@pytest.mark.skipif(not github_schemas.AVAILABLE, reason="GitHub's schemas are not here; .ci/run fetches them")
@pytest.mark.parametrize(("query", "body"), [({}, {"body": 1}), ({}, {"text": ""}), ({"size": "1"}, {"body": ""})])
def test_the_schemas_refuse_a_wrong_request(query, body):
    with pytest.raises((ValidationError, KeyError)):
        github_schemas.checked_exchange("POST", "/repos/a/b/issues/1/comments", query, body, 201, {})


def test_the_minimal_example_is_the_workflow_that_init_writes():
    assert (ROOT / "examples/minimal.yml").read_text() == minimal_workflow(PLACEHOLDER)


@pytest.mark.parametrize(
    ("linter", "options", "uses"),
    [
        ("actionlint", [], "./"),  # of a local action, it checks the inputs too
        ("zizmor", ["--offline", "--strict-collection", "."], f"acme/bot@{'a' * 40}"),
    ],
)
def test_the_action_and_the_examples_pass_the_linters(empty, linter, options, uses):
    if not shutil.which(linter):
        pytest.skip(f"{linter} is not installed; .ci/run installs it")
    for example in (ROOT / "examples").glob("*.yml"):
        empty.write({f".github/workflows/{example.name}": example.read_text().replace(PLACEHOLDER, uses)})
    empty.write({"action.yml": (ROOT / "action.yml").read_text()})
    done = subprocess.run([linter, *options], cwd=empty.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
