"""The values, exceptions and names that a task spells out."""

import re

from bot.core.task import Clues, Value

MAX_VALUES = 10
_WORDS: dict[str, Value] = {"true": True, "false": False, "zero": 0, "empty": "", "blank": "", "negative": -1}
_WORDS |= dict.fromkeys(("none", "null", "nil", "undefined", "missing"))
_VALUE = (
    r"""(?<!\w)(?P<quote>["'])(?P<text>.{0,40}?)(?P=quote)(?!\w)|(?P<number>(?<![\w.])-?\d{1,9}(?:\.\d+)?(?!\w))"""
    rf"|(?P<word>\b(?i:{'|'.join(_WORDS)})\b)|(?P<empty>\[\]|\{{\}})"
)
_SIGN = r"(?<!\S)`?([^\w\s`])`?(?!\S)"  # as in "lines that start with #"
# Only orders count. "returns None" and "raises X" mostly describe what happens today.
_RETURNS = (
    rf"\b(?i:return) (?:an? )?`?(?:{_VALUE})(?=`?(?:\W*$|[,;]| (?:\w+ )?(?:if|when|for|on|unless|instead|rather)\b))"
)
_RAISES = r"\b(?i:raise|throw) (?:an? )?(?:new )?`?([A-Z]\w*[a-z]\w*)"
_NEGATED = re.compile(r"(?i)(?:\bnot|n't|\bnever|\bno longer|\bthan|\bif|\bwhen|\bwould|\bto)(?: \w+){0,2} $")
_NAME = r"(?<=`)[\w.]+(?=[`(])|\b\w+_\w+|\b[a-z]+[A-Z]\w*|(?<=\w\.)[a-z_]\w+"
_BETWEEN_PARTS = r"(?:(?:\b(?:and|but|then)|[;.])\s+|\s\()(?=\w+\s)"
_NEW_PARAMETER = r"`(\w+)` (?:argument|parameter|option|flag)\b"


def clues_in(text: str) -> Clues:
    returns, raises = (
        [match for match in re.finditer(pattern, text) if not _NEGATED.search(text[: match.start()][-40:])]
        for pattern in (_RETURNS, _RAISES)
    )
    others = (m for m in re.finditer(_VALUE, text, re.ASCII) if not any(m.end() == order.end() for order in returns))
    values = {repr(value): value for value in [*map(_value, others), *re.findall(_SIGN, text)]}
    parts = re.split(_BETWEEN_PARTS, text)
    ordered = tuple(match[1] for match in raises)
    additions = [(name, rf"\b{name}\b") for name in re.findall(rf"(?i)\b(?:an?|new|optional) {_NEW_PARAMETER}", text)]
    return Clues(
        values=tuple(values.values())[:MAX_VALUES],
        results=tuple(map(_value, returns)),
        raises=ordered,
        exceptions=(*ordered, *re.findall(r"\b[A-Z]\w+(?:Error|Exception)\b", text, re.ASCII)),
        names=tuple(re.findall(_NAME, text)),
        words=tuple(dict.fromkeys(re.findall(r"\w+", text))),
        last_part=parts[-1] if len(parts) > 1 else "",
        is_about_wording=bool(re.search(r"(?i)\b(?:message|wording|(?:in|to) the (?:error|exception))\b", text)),
        additions=tuple(additions),
    )


def _value(match: re.Match[str]) -> Value:
    if number := match["number"]:
        return float(number) if "." in number else int(number)
    return _WORDS[match["word"].lower()] if match["word"] else match["text"] or ""
