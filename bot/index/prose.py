"""Tells a marker from the same word in ordinary use."""

import re
from collections.abc import Sequence

from bot.languages.comments import CommentLine
from bot.languages.source import Source

_PARAMETERS = re.compile(r"^\s*(?:Args|Arguments|Attributes|Parameters|Params):?$", re.MULTILINE)
# In Spanish and Portuguese, "todo" means "all". These are words of their grammar that English does not have.
_IBERIAN = re.compile(
    r"(?i)\b(?:el|los|las|lo|la|una?|uma|que|del|de|en|es|est[aeo]|eso|isso|isto|para|por|con|com|se|y)\s|[¿¡ñáéíóúãõç]"
)
_SPEAKER = re.compile(r"(?!(?i:todo|fixme|note|nb|warning|see|examples?|bot)\b)[^\W\d_]+ ?[:：]\s*\S")


def is_ordinary_word(source: Source, lines: Sequence[CommentLine], index: int, marker: re.Match[str]) -> bool:
    """`marker` is in the line at `index`."""
    line, written = lines[index], marker[0].strip()
    may_be_parameter = line.is_docstring and re.match(r"(?:bot|todo)\b(?!\(bot\))", written)  # `bot: the client`
    if may_be_parameter and _PARAMETERS.search(source.text, line.comment.start, line.start):
        return True
    if written.lower().startswith("bot"):
        return any(_is_other_speaker(other, written) for other in _neighbours(lines, index))
    if written.lower() != "todo" or written.isupper() or not (rest := marker.string[marker.end() :]):
        return False
    earlier = lines[index - 1] if index and lines[index - 1].row == line.row - 1 else None
    goes_on = bool(earlier and written.islower() and re.search(r"\w \w+,?$", earlier.text))
    is_title = all(word[0].isupper() for word in rest.split())
    return line.is_docstring or goes_on or is_title or bool(_IBERIAN.search(rest)) or _is_about_todos(source, lines)


def _neighbours(lines: Sequence[CommentLine], index: int) -> list[CommentLine]:
    return [line for line in lines[max(0, index - 3) : index + 4] if 0 < abs(line.row - lines[index].row) <= 3]


def _is_other_speaker(line: CommentLine, marker: str) -> bool:
    """In a sample dialogue, `Bot:` stands beside `User:`, and `bot:` beside `user:`."""
    return bool(_SPEAKER.match(line.text)) and line.text[0].isupper() == marker[0].isupper()


def _is_about_todos(source: Source, lines: Sequence[CommentLine]) -> bool:
    """Whether the word is part of the file's path or of its code."""
    in_comments = sum(line.text.lower().count("todo") for line in lines)
    return f"{source.path} {source.text}".lower().count("todo") > in_comments
