"""Question or action, and what a request names."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import BotError
from bot.sources.requests.intent import (
    Renaming,
    checked_request,
    is_plain_question,
    is_prohibition,
    is_question,
    is_undo,
    read_renaming,
)

QUESTIONS = """\
split crashes on None
How many lines are in utils.js?
how many lines are in utils.js
utils.jsは何行ですか
ｕｔｉｌｓ．ｊｓは何行？
Should I rename a to b?
rename a to b?
can you tell me why slug fails
Could you explain how to fix slug?
what would happen if we did this: remove the check
In slug, why is the title stripped
in utils.js, which function should handle None
slug crashes on None
return type of slug
use of slug in the tests
make sense of slug for me
write a summary of slug
How do I speed this up? Add a cache or use a set.
Don't change anything, just fix my understanding of slug
is "delete the file" a valid title
when does slug return None
slug should return a string, right?
slugを削除してもいいですか
slugを修正する方法を教えてください
どうしてslugは失敗して
slugについて説明して
slugをリネームすべき？
LGTM
""".splitlines()
ACTIONS = """\
lower-case it and join its words with dashes
could you rename x to y?
Can you please make slug handle None?
would you mind adding a check to slug?
FIX slug
also handle None
In slug, return "" for None
When the title is empty, raise ValueError
slug should return "" for None
slug crashes on None. Fix it.
Why does slug crash? Please fix it.
don't strip the title in slug
make slug say "what is this?"
slugでNoneを処理できるようにして
slugを修正してもらえますか？
slugにdocstringを追加
""".splitlines()


@pytest.mark.parametrize("text", QUESTIONS + ACTIONS)
def test_questions_are_told_from_actions(text):
    assert is_question(text) == (text in QUESTIONS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rename the method `Cart.total()` to `sum`.", Renaming("Cart.total", "sum")),
        ("could you rename a in my lib/b.js to c?", Renaming("a", "c", "my lib/b.js")),
        ("in b.py, rename größe -> size everywhere", Renaming("größe", "size", "b.py")),
        ("b.pyのaをcにリネームしてください", Renaming("a", "c", "b.py")),
        ("関数aの名前をcに変更して", Renaming("a", "c")),
        ("a の名前を c に変更してください", Renaming("a", "c")),
        ("rename the parameter a of f to b", None),
        ("make f handle None", None),
        ("LIMITを10に変更して", None),
        ("fの戻り値をNoneに変更して", None),
    ],
)
def test_renames_are_read(text, expected):
    assert read_renaming(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *ACTIONS,
        "upgrade Flask to 3.0.3",
        "fix: resolve refs",
        "count blank lines too",
        "slug crashes on None",
        "should return 0",
    ],
)
def test_where_an_order_is_expected_all_else_is_one(text):
    assert not is_plain_question(text) and not is_prohibition(text)


def test_plain_questions_and_prohibitions():
    assert all(map(is_plain_question, ["why does slug fail", "rename a to b?", "explain slug", "utils.jsは何行ですか"]))
    assert all(map(is_prohibition, ["Do not change slug", "please don't touch a.py.", "leave slug alone"]))
    assert not is_prohibition("do not change the list in slug")


def test_a_rename_is_never_left_to_the_model():
    with pytest.raises(BotError, match="what to rename"):
        read_renaming("rename a to b and make it faster")


def test_undo_is_the_whole_request():
    assert all(map(is_undo, ["undo", "Please undo that.", "can you revert the last commit?", "元に戻して"]))
    assert not any(map(is_undo, ["undo?", "what does undo do", "make undo faster", "undo the escaping in slug"]))


def test_a_huge_request_is_refused():
    with pytest.raises(BotError, match="the most is 4000"):
        checked_request("a" * 4001)


@given(
    st.sampled_from(["What", "why", "How", "is", "Should I"]), st.text(st.characters(exclude_characters=".!?。．！？"))
)
def test_a_sentence_that_opens_like_a_question_never_edits(opening, rest):
    assert is_question(f"{opening} {rest}")
