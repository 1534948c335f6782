"""What a request spells out. Tests that were green before cannot tell whether an edit has it, but its text can."""

import re

from bot.errors import Rejected
from bot.text import changes, split

_EXCEPTION = r"[A-Z]\w*[a-z]\w*"
_VALUE = r"(?:an |the )?empty (?:string|list|array)|"
_VALUE += r"True|False|None|true|false|null|undefined|nil|-?\d+(?![.]\d|[0-9A-Za-z_])"
# Only orders count. "returns None" and "raises X" mostly describe what happens today.
_RAISES = re.compile(
    rf"\b(?i:raise|throw) (?:an? )?(?:new )?`?({_EXCEPTION})|((?a:{_EXCEPTION}))`?\s*を(?:投げ|送出|発生)"
)
_RETURNS = re.compile(
    rf"\b(?i:return) `?({_VALUE})(?=`?(?:\W*$|[,;]| (?:if|when|for|on|unless|instead)\b))|({_VALUE})`?\s*を返"
)
_NEGATED_BEFORE = re.compile(r"(?i)(?:\bnot|n't|\bnever|\bno longer|\bthan|\bif|\bwhen|\bwould)(?: \w+){0,2} $")
_NEGATED_AFTER = re.compile(r"[ぁ-ん]{0,3}(?:ない|ず|代わり|のではなく|とき|場合)")
_EMPTY_LIST = r"\[\]|[lL]ist\w*(?:<>|\.of)?\(\)|Vec::new|\bnil\b"
_ANY_RAISE = r"\b(?:raise|throw)\b"
_SPELLINGS = {
    "string": r"\"\"|''|``|String::new",
    "list": _EMPTY_LIST,
    "array": _EMPTY_LIST,
    "Error": _ANY_RAISE,
    "Exception": _ANY_RAISE,
}
_LEAVES = re.compile(r"\b(?:raise|throw|return)\b")


def check_demands(request: str, before: str, after: str) -> None:
    """Raises `Rejected` if an edit raises or returns, but not what the request says."""
    added = "".join(line for splice in changes(split(before), split(after)) for line in splice.lines)
    # An edit that adds no way out of the function may have widened the condition of one that was there.
    code = added if _LEAVES.search(added) else after
    for verb, pattern in (("raise", _RAISES), ("return", _RETURNS)):
        for match in pattern.finditer(request):
            if _NEGATED_BEFORE.search(request[: match.start()]) or _NEGATED_AFTER.match(request, match.end()):
                continue
            wanted = match[1] or match[2]
            spelling = _SPELLINGS.get(wanted.rpartition(" ")[2], rf"(?i)(?<!\w){re.escape(wanted)}(?!\w)")
            if not re.search(spelling, code):
                raise Rejected(f"the code must {verb} {wanted}")
