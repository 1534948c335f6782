"""Edits to files without a grammar are whole and plausible, or refused."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import Rejected
from tests.checkout import RIGHT, SOLVED
from tests.editing import edited
from tests.scripted import fenced

OLD = "Instal it with `pip` first:\n```sh\npip install tool\n```\nThen run it on port 80. It needs no settings.\n"
NEW = OLD.replace("Instal ", "Install ")
PAGE = "# Tool\n\n{}\nThe end.\n"


def spelt(reply, prefill="", task="fix the spelling"):
    return edited(PAGE.format(f"<!-- TODO(bot): {task} -->\n{OLD}"), reply, "README.md", prefill)


@pytest.mark.parametrize(
    ("reply", "prefill"),
    [
        (NEW, ""),
        (fenced(NEW, "markdown"), ""),
        (fenced(NEW, ""), "````"),
        (f"Sure! Here it is:\n\n{fenced(NEW, '')}\nTo check it:\n{fenced('aspell' + chr(10), 'sh')}", "````"),
        (f"\n{NEW}````\nI fixed one word.", "````"),
        (f"markdown\n{NEW}```", "````"),
        (fenced(PAGE.format(NEW), ""), ""),
        (fenced(f"<<<<<<< SEARCH\n{OLD}=======\n{NEW}>>>>>>> REPLACE\n", ""), ""),
        (fenced("@@ -1 +1 @@\n-Instal it with `pip` first:\n+Install it with `pip` first:\n", "diff"), ""),
    ],
)
def test_a_right_reply_in_any_wrapping(reply, prefill):
    assert spelt(reply, prefill) == PAGE.format(NEW)


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, but I can't help with that.",
        fenced("Das kann ich leider nicht tun.\n", ""),
        f"The corrected text follows.\n\n{NEW}",
        fenced(f"{NEW}\nOne word was misspelt, and is mended now.\n", ""),
        fenced(NEW.replace(" It needs no settings.", ""), ""),
        fenced(NEW.replace("port 80", "port 81"), ""),
        fenced(NEW.replace("`pip`", "`npm`"), ""),
        fenced("Install it with `pip` first:\n[as before]\n", ""),
        fenced(NEW.replace("```\nThen", "Then"), ""),
    ],
)
def test_a_damaging_reply_is_refused(reply):
    with pytest.raises(Rejected):
        spelt(reply)


@given(st.lists(st.booleans(), min_size=5, max_size=5).filter(lambda kept: not all(kept)))
def test_no_line_can_be_left_out(kept):
    with pytest.raises(Rejected):
        spelt("````\n" + "".join(line for line, keeps in zip(NEW.splitlines(True), kept, strict=True) if keeps))


def test_text_comes_or_goes_if_the_task_says_so():
    more, less = OLD + "It needs Python 3.11.\n", OLD.replace(" It needs no settings.", "")
    assert spelt(fenced(more, ""), task="mention that it needs Python 3.11") == PAGE.format(more)
    assert spelt(fenced(less, ""), task="remove the sentence about settings") == PAGE.format(less)
    with pytest.raises(Rejected, match="adds"):
        spelt(fenced(OLD + "That cannot be done.\n", ""), task="mention Python 3.11")


SCRIPT = "build() {\n  # TODO(bot): say hello first\n  make all\n  make install\n  rm -r out\n}\n"
CONFIG = "server:\n  # TODO(bot): set the port to 81\n  port: 80\n  host: a\n"


@pytest.mark.parametrize(
    ("path", "old", "reply", "refusal"),
    [
        ("a.sh", SCRIPT, "build() {\n  echo hello\n  make all\n  make install\n  rm -r out\n}\n", None),
        ("a.sh", SCRIPT, "build() {\n  echo hello\n  make all\n  # and so forth\n}\n", "make install"),
        ("a.sh", SCRIPT, "build() {\n  echo hello\n  make all\n  make install\n  rm -r out\n", "does not parse"),
        ("a.kt", "fun a() {\n  // bot: log it\n  b()\n}\n", "fun a() {\n  log()\n  b()\n", "brackets"),
        ("a.yml", CONFIG, "server:\n  port: 81\n  host: a\n", None),
        ("a.yml", CONFIG, "server:\n  port: 81\n  host: b\n", "host: a"),
        ("a.yml", CONFIG, "server:\n  port: 81\n host: a\n", "does not parse"),
        ("a.yml", CONFIG, "server:\n  port: 80\n  port: 81\n  host: a\n", "does not parse"),
        ("a.toml", "# bot: set a to x\na = 1\n", "a = x\n", "does not parse"),
    ],
)
def test_code_and_data(path, old, reply, refusal):
    if refusal:
        with pytest.raises(Rejected, match=refusal):
            edited(old, fenced(reply, ""), path)
    else:
        assert edited(old, fenced(reply, ""), path) == reply


def test_an_underlined_heading_is_no_divider():
    old, new = "Options\n=======\nRun it twise.\n", "Options\n=======\nRun it twice.\n"
    reply = f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"
    assert edited(f"<!-- bot: fix the spelling -->\n{old}", reply, "a.md") == new


def test_a_deeply_nested_reply_costs_one_attempt(repo, server):
    deep = ["(" * 150 + "title" + ")" * 150, "+".join("abcdefg"[n * n % 7] + str(n) for n in range(1500))]
    server.say(*(fenced(f"def slug(title):\n    return {code}\n") for code in deep), RIGHT)
    assert repo.apply().task["attempts"] == 3 and repo.read("words.py") == SOLVED
