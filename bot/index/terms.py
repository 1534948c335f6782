"""The words of prose and of identifiers, reduced so that `dumping` finds `dump_payload`."""

import re
from functools import lru_cache

from bot.core.text import words

COMMON = words(
    "a about all also an and any are as at be but by can could def did do does for from function had has have how i "
    "if in instead into is it its let make me method my no not of on one or our param please self should so than "
    "that the their them then there these they this those to too us var was we what when where which who why will "
    "with would you const class code "
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zà-ÿ]+|[ァ-ー]{2,}|[一-鿿]{1,2}|[^\W\d_A-Za-zぁ-鿿]+")
_PLURAL = re.compile(r"(?<=\w\w[^s])s$")
_ENDING = re.compile(r"(?<=\w{3})(?:ation|ion|ing|ed|ly|er|e)$")


def terms_of(text: str) -> list[str]:
    found = (word.lower() for word in _WORD.findall(text))
    return [_stem(word) for word in found if len(word) > 1 and word not in COMMON]


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    stem = _ENDING.sub("", re.sub(r"(?<=\w{3})our$", "or", _PLURAL.sub("", word)))
    return re.sub(r"(?<=\w{2})(\w)\1$", r"\1", stem)
