"""Bytes that an edit does not touch stay, in every version of a file."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.change import FileEdit
from bot.core.errors import Rejected
from bot.core.text import decode, encode, split
from bot.edit.diff import unified_diff
from bot.edit.replay import Conflict, merge, replay

LINE = st.sampled_from([b"a", b"b c", b"", b"\t\x0c", b"caf\xe9", "語\u2028".encode(), b"-- x", b"\\ No"])
FILE = st.builds(
    lambda mark, lines, last: mark + b"".join(map(b"".join, lines)) + last,
    st.sampled_from([b"", b"\xef\xbb\xbf"]),
    st.lists(st.tuples(LINE, st.sampled_from([b"\n", b"\r\n"])), max_size=8),
    LINE,
)


@given(FILE)
def test_decoding_and_encoding_changes_no_byte(data):
    assert encode(decode(data), data) == data


@given(FILE, st.integers(0, 8))
def test_an_inserted_line_is_all_that_changes(data, row):
    lines = split(decode(data))
    lines.insert(min(row, max(0, len(lines) - 1)), "new\n")
    result = encode("".join(lines), data)
    assert decode(result) == "".join(lines)
    assert data in (result.replace(b"new\r\n", b""), result.replace(b"new\n", b""))


@settings(max_examples=40)
@given(FILE, FILE, st.sampled_from(["a.py", "a b.py", 'é"\\.py', "t\tn\n.py"]))
def test_git_applies_the_diff_to_the_byte(tmp_path_factory, old, new, name):
    folder = tmp_path_factory.mktemp("diff")
    (folder / name).write_bytes(old)
    if old != new:
        subprocess.run(
            ["git", "apply", "--whitespace=nowarn"], input=unified_diff(name, old, new), cwd=folder, check=True
        )
    assert (folder / name).read_bytes() == new


@given(st.dictionaries(st.integers(0, 9), st.booleans(), max_size=4), st.dictionaries(st.integers(0, 9), st.booleans()))
def test_a_merge_keeps_every_line_of_both_sides_or_refuses(ours, theirs):
    def version(changes, mark):
        lines = (f"{mark}{n}\n" * (n in changes) + f"line{n}\n" * (not changes.get(n)) for n in range(10))
        return "".join(lines)

    merged = merge(version({}, ""), version(ours, "ours"), version(theirs, "theirs"))
    if merged is None:
        assert any(abs(one - other) <= 1 for one in ours for other in theirs)
    else:
        assert all(f"ours{n}\n" in merged for n in ours) and all(f"theirs{n}\n" in merged for n in theirs)
        assert all((f"line{n}\n" in merged) != bool(ours.get(n) or theirs.get(n)) for n in range(10))


def test_replay_refuses_to_overwrite():
    for data in (b"mine\n", None):
        with pytest.raises(Conflict):
            replay(FileEdit("a", "old\n", "new\n"), data)
    with pytest.raises(Conflict):
        replay(FileEdit("a", None, "new\n"), b"mine\n")


def test_encodings_are_not_mixed():
    with pytest.raises(Rejected, match="not UTF-8"):
        encode("caf\ufffd\né\n", b"caf\xe9\n")


@pytest.mark.parametrize(
    ("first", "encoding", "word"),
    [
        ("#!/bin/python\n# -*- coding: shift_jis -*-", "shift_jis", "二倍"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', "latin-1", "Käse"),
        ("# coding: utf-16", "utf-8", "Käse"),
        ("# coding: rot13", "utf-8", "Käse"),
        ("a\nb\n# coding: latin-1", "utf-8", "Käse"),
    ],
)
def test_a_declared_encoding_is_read_and_written(first, encoding, word):
    text = f"{first}\n{word}\n"
    assert decode(text.encode(encoding)) == text
    assert encode(f"{text}{word}!\n", text.encode(encoding)) == f"{text}{word}!\n".encode(encoding)


def test_text_that_the_declared_encoding_cannot_hold_is_refused():
    with pytest.raises(Rejected, match="cannot hold"):
        encode("# coding: latin-1\n二\n", b"# coding: latin-1\n")
