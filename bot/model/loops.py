"""Notices that a reply has gone into a loop."""

import re

_LOOP = re.compile(r"(?s)(.{1,300}?)\1{5,}")
_TABLE_ROW = re.compile(r".*[,|]|[\W\d]*")


def is_looping(text: str, prompt: str, *, is_answer: bool) -> bool:
    """Whether a reply ends in the same stretch, at least six times and over 200 characters.

    In an answer, equal rows of a table are no loop, nor are repeats that the prompt has too. Its limit ends those.
    """
    match = _LOOP.match(text[:-2001:-1])
    if not match or match.end() <= 200:
        return False
    stretch = match[0][::-1]
    lines = [line.strip() for line in stretch.split("\n")[1:-1] or [stretch]]
    is_table = bool(stretch.strip()) and all(map(_TABLE_ROW.fullmatch, lines))
    return not is_answer or not (is_table or stretch.strip() in prompt)
