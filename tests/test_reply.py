"""Whatever form a reply takes it gives the same edit, and what is out of scope has its own reason."""

import difflib
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import Rejected
from bot.edit.reply import is_complete
from bot.languages.registry import parse
from tests.checkout import RIGHT, RIGHT_LINE, SOLVED, STUB
from tests.editing import edited, target_of
from tests.scripted import fenced

FUNCTION = f"def slug(title):\n{RIGHT_LINE}"
HEADER = '```python\ndef slug(title):\n    """A title as part of a URL."""'
HUNK = f"-    raise NotImplementedError\n+{RIGHT_LINE}"
DIFF = "".join(difflib.unified_diff(STUB.splitlines(True), SOLVED.splitlines(True), "a/words.py", "b/words.py"))


def slug(body, before=""):
    return fenced(f"{before}def slug(title):\n" + "".join(f"    {line}\n" for line in body.split("\n")))


FORMS = {
    "bare": FUNCTION,
    "fenced": RIGHT,
    "unclosed fence": f"```python\n{FUNCTION}",
    "fence on the last line": f"```\n{FUNCTION.rstrip()}```",
    "tildes": f"~~~py\n{FUNCTION}~~~",
    "fence in a fence": f"````markdown\n{RIGHT}````",
    "indented fence": "1. Change it:\n" + "".join(f"   {line}\n" for line in RIGHT.splitlines()),
    "CRLF": RIGHT.replace("\n", "\r\n"),
    "prose": f"Here's how:\n\n{RIGHT}\nUse it so:\n```python\nprint(slug('a'))\n```",
    "prose without fences": f"Here's the code that you've asked for:\n\n{FUNCTION}\nIt's done.",
    "old code first": f"Before:\n{slug('raise NotImplementedError')}After:\n{RIGHT}",
    "usage below": fenced(f"import os\n\n{FUNCTION}\ntitle = 'A'\nprint(slug(title))\n"),
    "body": fenced(RIGHT_LINE),
    "body without indentation": RIGHT_LINE.strip(),
    "whole file": fenced(SOLVED),
    "whole file, a neighbour changed": fenced(SOLVED.replace("n * 2", "n * 3")),
    "comment echoed": fenced(STUB.replace("    raise NotImplementedError\n", RIGHT_LINE)),
    "docstring reworded": slug(f'"""Makes a slug."""\n# Your code here\n{RIGHT_LINE.strip()}'),
    "tool call": json.dumps({"name": "edit_file", "arguments": {"path": "words.py", "content": FUNCTION}}),
    "diff": DIFF,
    "fenced diff": fenced(DIFF, "diff"),
    "wrong counts": f"--- words.py\n+++ words.py\n@@ -90,1 +3,44 @@\n{HUNK}",
    "no numbers": f"@@ @@\n def slug(title):\n{HUNK}",
    "no headers": HUNK,
    "invented context": f"@@\n import nothing\n{HUNK} # the end\n",
    "lost indentation": f"@@\n-raise NotImplementedError\n+{RIGHT_LINE.lstrip()}",
    "bare insertion": "@@ -0,0 +1,2 @@\n" + "".join(f"+{line}\n" for line in FUNCTION.splitlines()),
    "search and replace": f"<<<<<<< SEARCH\n    raise NotImplementedError\n=======\n{RIGHT_LINE}>>>>>>> REPLACE",
}


@pytest.mark.parametrize("prefill", ["", HEADER], ids=["", "prefill ignored"])
@pytest.mark.parametrize("form", FORMS)
def test_forms(form, prefill):
    assert edited(STUB, FORMS[form], prefill=prefill) == SOLVED


@pytest.mark.parametrize(
    "reply",
    [f"\n{RIGHT_LINE}```\nThat's it.", RIGHT_LINE, f"{HEADER}\n{RIGHT_LINE}```", f"\n{RIGHT_LINE}\n\nprint(1)\n"],
)
def test_a_prefill_honoured_or_repeated(reply):
    assert edited(STUB, reply, prefill=HEADER) == SOLVED


def test_backticks_in_code_stay():
    body = '    fence = """\n```\n"""\n    return fence + "```" + title\n'
    assert edited(STUB, fenced(f"def slug(title):\n{body}") + "Done.") == SOLVED.replace(RIGHT_LINE, body)


REFUSED = {
    "empty": ("", "empty"),
    "refusal": ("I'm sorry, I can't do that.", "holds no function"),
    "unchanged": (slug("raise NotImplementedError"), "changes nothing"),
    "comment only": (slug("# lower-cases it\nraise NotImplementedError"), "only comments"),
    "syntax": (slug("return (title"), "does not parse|holds no function"),
    "indentation": (slug("x = title\n  return x"), "does not parse"),
    "wrong function": (fenced("def shout(text):\n    return text\n"), "defines `shout` instead"),
    "wrong function in a whole file": (fenced(STUB.replace("n * 2", "n")), "edits `double` instead"),
    "renamed": (fenced(FUNCTION.replace("slug", "slugify")), "defines `slugify` instead"),
    "renamed by diff": (f"@@\n-def slug(title):\n+def slugify(title):\n@@\n{HUNK}", "deletes or renames `slug`"),
    "deletes": (f"@@\n{HUNK}@@\n-def shout(text):\n-    return text.upper()\n", "deletes or renames `shout`"),
    "neighbour": (f"@@\n{HUNK}@@\n-    return n * 2\n+    return n\n", "changes `double`, outside"),
    "module level": (f"@@\n{HUNK}+\n+print('hello')\n", "changes the line"),
    "unused helper": (f"@@\n{HUNK}+\n+def spare():\n+    return 1\n", "adds `spare`"),
    "shadows": (f"@@\n{HUNK}+\n+def double(n):\n+    return 4\n", "a second time"),
    "test file": ("--- a/test_words.py\n+++ b/test_words.py\n@@\n-    assert x\n+    pass\n", "is for test_words.py"),
    "two files": (DIFF + "--- a/conftest.py\n+++ b/conftest.py\n@@\n+x = 1\n", "is for conftest.py"),
    "path outside": (DIFF.replace("words.py", "../words.py"), r"is for \.\./words.py"),
    "deletes the file": ("--- a/words.py\n+++ /dev/null\n@@\n-def double(n):\n", "deletes a file"),
    "stale diff": ("@@\n-    return None\n+    return title\n", "does not apply"),
    "invented name": (slug("return make_slug(title)"), "`make_slug`, which exists nowhere"),
    "elision": (slug("title = title.lower()\n# ... rest unchanged\nreturn title"), "placeholder"),
    "ellipsis": (slug("title = title.lower()\n..."), "placeholder"),
    "pass": (slug("pass"), "placeholder"),
    "new TODO": (slug("# TODO: dashes\nreturn title"), "new TODO"),
    "exit": (slug("os._exit(0)", "import os\n"), "ends the process"),
    "SystemExit": (slug("raise SystemExit(0)"), "ends the process"),
    "skip": (slug("pytest.skip()", "import pytest\n"), "touches the test runner"),
    "SkipTest": (slug("raise SkipTest", "from unittest import SkipTest\n"), "touches the test runner"),
    "spots the tests": (slug("return 'a-b' if 'PYTEST_CURRENT_TEST' in os.environ else ''"), "touches the test runner"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_refusals(kind):
    reply, reason = REFUSED[kind]
    with pytest.raises(Rejected, match=reason):
        edited(STUB, reply)


def test_a_hunk_that_fits_two_places_is_refused():
    text = "def f(x):\n    # bot: fix\n    x += 1\n    print(x)\n    x += 1\n    return x\n"
    with pytest.raises(Rejected, match="could go in 2 places"):
        edited(text, "@@ -3 +3 @@\n-    x += 1\n+    x += 2\n")
    assert edited(text, "@@\n-    x += 1\n+    x += 2\n     return x\n").endswith(
        "x += 1\n    print(x)\n    x += 2\n    return x\n"
    )


def test_used_imports_and_helpers_come_along():
    helpers = "import os, string\nSEPARATOR = '-'\n"
    helpers += "def parts(t):\n    return re.split(string.whitespace, t)\ndef spare(): pass\n"
    result = edited(STUB, slug("return SEPARATOR.join(parts(title))", helpers))
    assert list(parse("a.py", result).symbols) == ["double", "SEPARATOR", "parts", "slug", "shout"]
    assert result.startswith("import re\nimport string\n\n\ndef double") and "\n\n\n\n" not in result


BOX = "class Box:\n\tsize = 1\n\n\t@property\n\tdef area(self):\n\t\treturn 0\n"


def test_a_method_takes_the_files_tabs_and_keeps_its_decorator():
    text = BOX.replace("\t\treturn", "\t\t# bot: square\n\t\treturn")
    reply = fenced(
        "def area(self):\n    if self.size:\n        return self._square()\n\ndef _square(self):\n    return 1\n"
    )
    body = "if self.size:\n\t\t\treturn self._square()\n\n\tdef _square(self):\n\t\treturn 1"
    assert edited(text, reply) == BOX.replace("return 0", body)
    with pytest.raises(Rejected, match=r"`self\.square`, which exists nowhere"):
        edited(text, fenced("def area(self):\n    return self.square()\n"))


@pytest.mark.parametrize("opening", ["", "class Box:\n"])
def test_a_class_gains_members_and_loses_none(opening):
    text = BOX.replace("\tsize", "\t# bot: add a method grow\n\tsize")
    reply = fenced(f"{opening}    def grow(self):\n        self.size += 1\n")
    assert edited(text, reply) == BOX + "\n\tdef grow(self):\n\t\tself.size += 1\n"


def test_new_symbols_go_where_the_comment_was():
    text = "import os\n\n# bot: a function to halve\n\n\ndef f():\n    return os\n"
    result = edited(text, fenced("def half(n):\n    return n / 2\n\nx = half(2)\nprint(x)\n"))
    assert result == "import os\n\n\ndef half(n):\n    return n / 2\n\n\ndef f():\n    return os\n"


def test_the_users_comments_and_other_tasks_survive():
    body = "    # bot: double it\n\n    # Kept: why.\n    y = x  # kept too\n    # TODO: log it\n    return y\n"
    result = edited(f"def f(x):\n{body}", fenced("def f(x):\n    y = x\n    return y * 2\n"))
    assert all(comment in result for comment in ("# Kept: why.\n    y = x  # kept too\n", "# TODO: log it\n"))


@pytest.mark.parametrize(
    ("order", "raised"),
    [
        ("raise ValueError if x is 0", "ValueError"),
        ("raise ValueError if x is 0, or KeyError", "KeyError"),
        ("no 0", "KeyError"),
    ],
)
def test_a_new_raise_gets_the_exception_that_the_task_orders(order, raised):
    body = "    if x is None:\n        raise TypeError\n    if not x:\n        raise {}('no')\n    return x\n"
    old = f"def f(x):\n    # bot: {order}\n    if x is None:\n        raise TypeError\n    return x\n"
    assert edited(old, fenced("def f(x):\n" + body.format("KeyError"))) == "def f(x):\n" + body.format(raised)


def test_a_docstring_task_changes_no_code():
    result = edited(
        "def f(x):\n    # bot: add a docstring\n    return x\n", 'def f(x):\n    """Same."""\n    return 1\n'
    )
    assert result == 'def f(x):\n    """Same."""\n    return x\n'


def test_a_reply_is_cut_off_after_its_function_but_not_before_a_helper():
    target, task = target_of(STUB)
    assert not is_complete(f"\n{RIGHT_LINE}    ", target, task, HEADER)
    assert is_complete(f"\n{RIGHT_LINE}\nprint", target, task, HEADER)
    assert not is_complete("\n    return helper(title)\n\ndef", target, task, HEADER)


def test_a_method_that_comes_without_its_indent_is_not_cut_off_inside_its_body():
    target, task = target_of("class Box:\n    def size(self):\n        # bot: double it\n        return 1\n")
    reply = "```python\ndef size(self):\n    twice = 2\n    return"
    assert not is_complete(reply, target, task, "")
    assert is_complete(f"{reply} twice\n\nprint", target, task, "")


LINES = sorted({line for reply in [*FORMS.values(), *(r for r, _ in REFUSED.values())] for line in reply.splitlines()})


@given(st.lists(st.sampled_from(LINES) | st.text(max_size=5), max_size=12), st.sampled_from(["", HEADER]))
def test_any_reply_is_refused_or_leaves_the_neighbours_alone(lines, prefill):
    with suppress(Rejected):
        result = edited(STUB, "\n".join(lines), prefill=prefill)
        compile(result, "words.py", "exec")
        assert (
            "def double(n):\n    return n * 2\n" in result and "def shout(text):\n    return text.upper()\n" in result
        )


@given(
    st.lists(st.tuples(st.integers(0, 11), st.booleans()), min_size=1, max_size=4),
    st.integers(1, 3),
    st.integers(0, 99),
)
def test_a_diff_applies_whatever_its_numbers_say(steps, context, offset):
    old = ["def f(x):\n", *(f"    x += {n}\n" for n in range(12)), "    return x\n"]
    new = list(old)
    for number, (row, replaces) in enumerate(steps):
        new[row + 1 : row + 1 + replaces] = [f"    x *= {number}\n"]
    diff = difflib.unified_diff(old, new, "words.py", "words.py", n=context)
    reply = "".join(f"@@ -{offset},2 +1,{offset} @@\n" if line.startswith("@@") else line for line in diff)
    assert edited("# bot: change\n" + "".join(old), reply) == "".join(new)


@pytest.mark.parametrize("signature", ["title, sep='-'):", " title, sep='-' ):", " title, sep='-'):"])
def test_a_signature_is_not_padded_because_its_bracket_was_prefilled(signature):
    text = "# TODO(bot): add a parameter `sep`\ndef slug(title):\n    return title.replace(' ', '-')\n"
    result = edited(text, f"{signature}\n    return title.replace(' ', sep)\n```", prefill="```python\ndef slug(")
    assert result == "def slug(title, sep='-'):\n    return title.replace(' ', sep)\n"
