"""Whether a request is a question, a prohibition or an order. No model has a say."""

import re
from dataclasses import dataclass

from bot.core.errors import BotError

MAX_CHARACTERS = 4000
VERBS = (
    "accept add adjust allow annotate append apply avoid bump cache call cap capitalise capitalize cast catch change "
    "clamp clean combine complete convert correct create decrement deduplicate default define delete deprecate "
    "disable disallow document drop edit enable ensure escape exclude expose extend extract fill filter finish fix "
    "forbid format guard handle ignore implement improve include increment initialise initialize inline insert "
    "introduce keep let limit log lower-case lowercase make memoize merge modify move normalise normalize optimise "
    "optimize pad parse pass prefer prepend prevent put raise reduce refactor refuse reject remove rename reorder "
    "repair replace require restrict retry return reverse reword rewrite round sanitise sanitize set shorten simplify "
    "skip sort speed split stop store strip support swap switch teach throw tidy treat trim truncate turn update "
    "upper-case uppercase use validate warn wrap write"
).replace(" ", "|")
KINDS = "function|method|class|constant|variable|struct|interface|type|enum|trait|helper|symbol"
JAPANESE_KINDS = "関数|メソッド|クラス|定数|変数"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.DOTALL)


_POLITE = r"(?:can|could|would|will) you(?: mind)?|please|pls|kindly|i(?: want| need| would like|'d like)(?: you)? to"
_LEAD = _pattern(rf"(?:(?:{_POLITE}|let's|hey|hi|ok(?:ay)?|also|and|now|then|just|bot|nit|thanks)\b[\s,:!]*)*")
_AUXILIARY = r"(?:is|are|was|were|does|did|has|can|could|should|shall|would|will|may|might|must)(?:n't)?"
_ASKS = _pattern(
    rf"(?:wh(?:at|y|ere|ich|o|om|ose|ether)|how|{_AUXILIARY}|(?:when|do|have|don't) (?:{_AUXILIARY}|do|i|we|you|they)"
    r"|explain|describe|tell|show|list|count|find|summari[sz]e|review|suggest|check (?:if|whether)|any|not sure"
    r"|i (?:wonder|am wondering|was wondering|don't know)|i'm (?:wondering|curious|not sure)|maybe|perhaps)\b"
)
_ASKS_WITHIN = _pattern(
    r"[,:]\s*(?:what|why|how|(?:should|can|could|do) (?:i|we)|(?:would|does|will|is) (?:it|that|this)|right\W*$)\b"
    r"|\b(?:wh(?:at|y|ere|ich)|how)\b[^,.;]*\b(?:should|must)\b"
)
_NOT_AN_ORDER = (
    r"\s+(?:of|me|us|sense|is|are|does|was|(?:type|value|argument|order|site|graph)s? (?:of|for)"
    r"|returns|raises|throws|fails|crashes|gives|seems"
    r"|(?:an? |the )?(?:summary|explanation|overview))\b"
)
_ORDER = _pattern(rf"(?:^|[,:]\s+)(?:also |please )?(?:(?:do not|don't|never) \w+|(?:{VERBS})\s(?!\s*$))")
_FALSE_ORDER = _pattern(rf"\w+{_NOT_AN_ORDER}")
_POLITE_GERUND = _pattern(rf"(?:{re.sub(r'e(?=[|]|$)', 'e?', VERBS)})\w?ing\b")
_DEMAND = _pattern(r"\b(?:should|must|needs? to|has to)\b(?! (?:i|we)\b)")
_HANDS_OFF = _pattern(
    r"\b(?:do not|don't|without) (?:chang|edit|modify|touch)\w* (?:anything(?! else)|any (?:code|files?)|the code)\b"
    r"|\b(?:just|only) (?:tell|explain|asking|curious)\b|(?:変更|編集|修正)(?:せずに?|しないで)[、,]?\s*(?:説明|教え)"
)
PREFIX = _pattern(
    r"^(?:feat|fix|docs?|chore|build|ci|deps?|refactor|perf|style|tests?)(?:\([^)]*\))?!?: +(?=\S+ \S|\S+@)"
)
_PLAINLY_ASKS = _pattern(
    rf"(?:wh(?:at|y|ere|ich|o)|how|(?:is|are|was|were|does|did|can|could|should|would|will)(?= (?!(?:{VERBS}|be"
    r"|not)\b))"
    r"|(?:when|do) (?:is|does|do|i|we|you)|tell me|show me|(?:explain|describe|summari[sz]e)(?!.*(?:\bdoc"
    r"|comment|readme))"
    r"|list (?:all |the )*(?:functions|methods|classes|callers|uses))\b"
)
_FORBIDS = _pattern(
    r"(?:(?:do not|don't|dont|never) (?:change|touch|edit|modify|alter|rename|remove|delete|move)"
    rf"(?: anything in)?(?: the)?(?: (?:{KINDS}|file))? \S+(?: (?:{KINDS}|file))?(?: (?:and|or) \S+)?(?: in \S+\.\w+)?"
    r"|(?:leave|keep) \S+ (?:alone|unchanged|as it is|as is))(?:,? please)?\W*"
    r"|\S+?[をは](?:変更し|編集し|触ら)ないで\w*\W*"
)
_JAPANESE = re.compile(r"[ぁ-ヿ]")
_JAPANESE_ASKS = re.compile(r"なぜ|どうして|どうやって|どうすれば|教えて|説明して|べきですか|(?:一覧|リスト)にして")
_JAPANESE_NOUNS = "追加|修正|変更|削除|実装|対応|作成|更新|改善|改名|リネーム|リファクタリング|置換|変換|処理|除去|無視"
_JAPANESE_ORDER = re.compile(
    rf"(?:(?:(?:{_JAPANESE_NOUNS}|に|化)を?し|直し|変え|書い|換え|消し|足し|作っ|返し|投げ|使っ|付け|加え|入れ|除い|やめ)て"
    r"(?:ください|下さい|おいて|(?:ほ|欲)しい(?:です)?|くれ(?:る|ない|ますか|ませんか)?|(?:もら|いただ|頂)[えけ]\w{1,7})?"
    rf"|(?:{_JAPANESE_NOUNS})(?:しろ|せよ|を?お願い\w*))[\s。.!?]*$"
    rf"|(?:(?:{_JAPANESE_NOUNS})(?:する)?|ようにする)[\s。.!]*$"
)
_UNDO = _pattern(
    r"(?:undo|(?:undo|revert|roll back) (?:that|it|this|(?:(?:the|your|that) )?(?:last|previous)(?: \w+)?))"
    r"(?:,? please)?\W*|(?:(?:さっき|直前|最後|今)の(?:変更|コミット)を)?(?:元に戻|取り消)(?:す|して?)(?:ください)?\W*"
)

_NAME = r"[`'\"「]?(?P<{}>[\w$]+?(?:(?:\.|::|#)[\w$]+?)*)(?:\(\))?[`'\"」]?"
_OLD, _NEW = _NAME.format("old"), _NAME.format("new")
_RENAMES = (
    _pattern(
        rf"(?:renam(?:e|ing)|chang(?:e|ing) the name of) (?:the )?(?:(?:{KINDS}) )?{_OLD}(?: (?:{KINDS}))?"
        rf"(?: (?:in|of|from|on) (?P<within>.+?))?(?: (?:to|as|into) |\s*(?:->|=>|→)\s*){_NEW}"
        r"(?: (?:everywhere|(?:across|throughout|in) (?:the \w+|all files))| in (?P<later>.+?))?"
        r"(?:,? and (?:update|fix)(?: all)?(?: its| the)? (?:callers|references|usages|uses|imports|call sites))?"
        r"(?:,? (?:please|for me|thanks))?[\s.!?]*"
    ),
    _pattern(
        rf"(?:(?P<within>[ -~]+?)\s*の(?!名))?\s*(?:{JAPANESE_KINDS})?名?\s*{_OLD}\s*(?:という)?(?:{JAPANESE_KINDS})?"
        rf"\s*(?:の名前|名)?を\s*{_NEW}\s*(?:という名前)?[にへ](?:リネーム|改名|名前を?変|変更|変え).*"
    ),
)


_LOCAL = r"(?:local variable|loop variable|param(?:eter)?|(?:keyword )?arg(?:ument)?|local)"
_RENAMES_LOCAL = _pattern(
    rf"(?:in (?P<early>\S+?)[,:] )?rename (?:the )?(?:(?P<owner>\S+?)'s )?(?=.*\b{_LOCAL}\b)"
    rf"(?:{_LOCAL} )?{_OLD}(?: {_LOCAL})?"
    rf"(?: (?:in|of) (?P<within>.+?))? (?:to|as|->) {_NEW}(?: (?:in|of) (?P<later>.+?))?[\s.!]*"
)


@dataclass(frozen=True)
class Renaming:
    old: str
    new: str
    within: str = ""  # the words that say where, if there are any


def checked_request(text: str) -> str:
    if not text.strip():
        raise BotError("the request is empty", 'Write it like "rename a to b" or "where is a defined?".')
    if len(text) > MAX_CHARACTERS:
        raise BotError(f"the request has {len(text)} characters, and the most is {MAX_CHARACTERS}", "Shorten it.")
    return text.strip().replace("\0", "").encode("utf-8", "replace").decode()


def _plain(text: str) -> str:
    """On one line, and without full-width forms."""
    halved = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2019: 0x27}
    return " ".join(text.translate(halved).split())


def _without_lead(text: str) -> str:
    return _LEAD.sub("", text, count=1)


def is_undo(text: str) -> bool:
    return bool(_UNDO.fullmatch(_without_lead(_plain(text)))) and not _is_bare_question(_plain(text))


def _is_bare_question(sentence: str) -> bool:
    lead = sentence.removesuffix(_without_lead(sentence))
    return sentence.endswith("?") and not re.search(_POLITE, lead, re.IGNORECASE)


def gist(text: str) -> str:
    """An order without its courtesies, and without a prefix such as `chore(deps):`."""
    return _without_lead(PREFIX.sub("", " ".join(text.split())))


def is_prohibition(text: str) -> bool:
    """As "do not change slug" is. "Do not change the list in slug" asks for an edit."""
    return bool(_FORBIDS.fullmatch(_without_lead(_plain(text))))


def is_plain_question(text: str) -> bool:
    """For where the user means to give an order: only what is built as a question is one."""
    sentences = re.split(r"(?<=[.!?])\s+", _without_lead(_plain(text)))
    is_built_so = any(_PLAINLY_ASKS.match(sentence) or sentence.endswith("?") for sentence in sentences)
    is_marked = _HANDS_OFF.search(text) or _JAPANESE_ASKS.search(text) or re.search(r"か\W*$", text)
    return bool(is_built_so or is_marked) and is_question(text)


def is_question(text: str) -> bool:
    """For a conversation, in which all but a clear order is a question."""
    text = re.sub(r"```.*?```|`[^`]*`|\"[^\"]*\"|「[^」]*」", "X", _plain(text))  # quoted words give no orders
    if _HANDS_OFF.search(text):
        return True
    asked = False
    for sentence in re.split(r"(?<=[.!?])\s+|(?<=。)(?=.)", text):
        # After a question, "Add a flag or use a constant." lists options. Only a plain order counts.
        if _is_order(sentence) and (not asked or re.match(rf"(?i)(?:{_POLITE}|fix)\b|.*て", sentence)):
            return False
        asked = asked or sentence.endswith("?") or bool(_ASKS.match(_without_lead(sentence)))
    return True


def _is_order(sentence: str) -> bool:
    rest = _without_lead(sentence)
    if _JAPANESE.search(sentence) and not _ORDER.match(rest):
        return bool(_JAPANESE_ORDER.search(sentence)) and not _JAPANESE_ASKS.search(sentence)
    if _ASKS.match(rest) or _ASKS_WITHIN.search(rest) or _is_bare_question(sentence) or _FALSE_ORDER.match(rest):
        return False
    if _JAPANESE_ASKS.search(sentence) or sentence.rstrip("?。").endswith("か"):
        return False
    is_gerund = "you mind" in sentence.lower() and _POLITE_GERUND.match(rest)
    return bool(_ORDER.search(rest) or _DEMAND.search(rest) or is_gerund)


def read_local_renaming(text: str) -> Renaming | None:
    if not (found := _RENAMES_LOCAL.fullmatch(_plain(text))):
        return None
    return Renaming(
        found["old"], found["new"], found["early"] or found["owner"] or found["within"] or found["later"] or ""
    )


def read_renaming(text: str) -> Renaming | None:
    """The rename that an action asks for. One that cannot be read is never left to the model."""
    rest = _without_lead(_plain(text))
    opening = re.match(r"(?i)in (.+?)[,:] (?=rename )", rest)
    rest = rest[opening.end() :] if opening else rest
    # Without a word for it, Japanese "change a to b" may as well be about a's value.
    for pattern in _RENAMES if re.search("名|リネーム", rest) else _RENAMES[:1]:
        if found := pattern.fullmatch(rest):
            within = found["within"] or found.groupdict().get("later") or (opening[1] if opening else "")
            return Renaming(found["old"], found["new"], within)
    is_local = re.search(r"(?i)\b(?:param(?:eter)?|arg(?:ument)?|local)s?\b|引数", rest)
    if re.search(r"(?i)(?:^|\band |\bthen )renam|リネーム|改名", rest) and not is_local:
        raise BotError("cannot tell what to rename to what", 'Ask for one rename by itself: "rename old to new".')
    return None
