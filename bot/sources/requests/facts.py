"""The questions that code answers exactly: sizes, places, callers, contents and values."""

import re
from collections.abc import Sequence

from bot.core.text import one_line
from bot.index.definitions import Definition, Index
from bot.sources.requests.tools import at_most, find_references

# Each matches a whole question, so that "how many lines does it skip" is left to the model.
_SUBJECT = r"(?:the )?(?:file |function |class |method )?@(?: file| function| class| method)?"
_ASK = r"(?:(?:please|can you|could you|tell me|show me|do you know) )*"
_ENDING = r"(?:ですか|でしょうか|ありますか|ある|なの|か|を?教えて(?:ください)?)*"
_MEMBERS = r"(?P<kind>functions|methods|classes|symbols|definitions)"
_FORMS = {
    "lines": rf"how many lines(?: of code)?(?: (?:are|is|does|do|there|in|has|long))* {_SUBJECT}"
    rf"(?: have| has| contain)?|how (?:long|big) is {_SUBJECT}"
    rf"|(?:count|what is|what's)? ?(?:the )?(?:number of lines|line count|lines)"
    rf" (?:in|of) {_SUBJECT}|@(?:は|には|って|の)(?:全部で)?(?:何行|行数は?(?:いくつ|何行)?){_ENDING}",
    "place": rf"(?:where(?: is|'s| can i find)?|(?:in )?wh(?:ich|at) file (?:is|has|defines|contains)|find|locate)"
    rf"(?: the definition of)? {_SUBJECT}(?: is)?(?: (?:defined|declared|implemented|located))?(?: in)?(?: @)?"
    rf"|@(?:の定義)?(?:は|って)(?:どこ|どのファイル)[でに]?(?:定義されて(?:いますか|いる|る))?{_ENDING}",
    "uses": rf"(?:who|what|wh(?:ich|at) (?:functions?|methods?|code|files?)) (?:calls?|uses?|references?) {_SUBJECT}"
    rf"|where(?: is)? {_SUBJECT}(?: is)? (?:used|called|referenced)(?: from)?|where do (?:we|i) (?:use|call) {_SUBJECT}"
    rf"|(?:list|find|show|what are)(?: all)?(?: the)? (?:callers|uses|usages|references) (?:of|to) {_SUBJECT}"
    rf"|is {_SUBJECT} (?:used|called)(?: anywhere)?"
    rf"|@(?:は|を|の)(?:どこ(?:で|から))?(?:使われ|呼ばれ|呼び出|呼んで|使って)[ぁ-ん元]*"
    rf"(?:どこ|誰)?{_ENDING}",
    "members": rf"(?:list|show|what|which|how many)(?: are)?(?: all)?(?: the)? {_MEMBERS}"
    rf"(?: (?:are|does|there|defined|in|of))* {_SUBJECT}(?: have| define| contain)?"
    rf"|@(?:の|には|にある)(?:どんな)?(?P<japanese>関数|メソッド|クラス)(?:の?一覧|[はがを]いくつ|[はが])?{_ENDING}",
    "value": rf"what(?: is|'s) the value of {_SUBJECT}|what is @ set to|@の値は?(?:何|いくつ)?{_ENDING}",
    "signature": rf"what(?: is|'s| are) the (?:signature|parameters|arguments) of {_SUBJECT}"
    rf"|wh(?:at|ich) (?:parameters|arguments) does {_SUBJECT} (?:take|accept|have)|@の引数は?何?{_ENDING}",
}


def exact_answer(question: str, index: Index, definitions: Sequence[Definition], paths: Sequence[str]) -> str | None:
    """`definitions` and `paths` are what the question names."""
    form = _form(question, [*paths, *(definition.name for definition in definitions)])
    name, found = next(
        ((name, found) for name, pattern in _FORMS.items() if (found := re.fullmatch(f"{_ASK}(?:{pattern})", form))),
        ("", None),
    )
    if not found:
        return None
    if name == "members":
        return _members(found["kind"] or found["japanese"], index, definitions, paths)
    if not definitions:
        if name == "lines":
            return at_most([f"{path} has {_size(index, path)}" for path in paths])
        return at_most([f"{path}:1" for path in paths]) if name == "place" else None
    if name == "uses":
        caveat = f"\nThese go by name, and {len(definitions)} definitions have it." if definitions[1:] else ""
        return f"Uses of {definitions[0].label}:\n{find_references(index, definitions[0].name).text}{caveat}"
    if name == "lines":
        return at_most([f"{d.label} has {_count(d.last - d.line + 1, 'line')}." for d in definitions])
    if name == "value":
        shown = [(d, index.source(d.path).span(d.line - 1, d.last)) for d in definitions if d.kind == "variable"]
        return at_most([f"{d.cite}: {one_line(code, 400)}" for d, code in shown]) or None
    return at_most([f"{definition.cite}: {definition.signature}" for definition in definitions])


def _form(question: str, subjects: Sequence[str]) -> str:
    """The question in lower case, with @ in place of what it names."""
    form = re.sub(r"[`'\"](?![st]\b)|\(\)|[?？。.!\s]+$", "", " ".join(question.lower().split()))
    for subject in subjects:
        name = re.escape(subject.lower().rpartition("/")[2])
        form = re.sub(rf"(?a)(?:{re.escape(subject.lower())}|[\w./:#-]*(?<!\w){name})(?!\w)", "@", form)
    form = re.sub(r"\b(?:this|that) (?:file|function|method|class)\b|こ[のれ](?:ファイル|関数|クラス)?", "@", form)
    return re.sub(r"@ (?=[ぁ-ヿ一-鿿])", "@", re.sub(r"@ in @|@ ?の ?@", "@", form))


def _size(index: Index, path: str) -> str:
    lines = len((index.repo.read(index.tree, path) or b"").splitlines())
    return f"{_count(lines, 'line')} ({path}:{lines})." if lines else "no lines."


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def _members(word: str, index: Index, definitions: Sequence[Definition], paths: Sequence[str]) -> str | None:
    noun = {"クラス": "class", "関数": "function", "メソッド": "method", "classes": "class"}.get(word, word[:-1])
    kinds = {"class": ["class"], "function": ["function"], "method": ["function"]}.get(noun)
    if definitions:
        found = [m for d in definitions for m in index.in_file(d.path) if m.owner == d.qualified]
    elif all(path in index.code_files for path in paths):
        found = [d for path in paths for d in index.in_file(path) if d.owner or noun != "method"]
    else:
        return None
    labels = {(d.path, d.qualified): d.label for d in found if not kinds or d.kind in kinds}
    methods = sum(bool(d.owner) for d in {d.qualified: d for d in found if d.kind == "function"}.values())
    note = f", {methods} of them inside a class or function" if noun == "function" and methods else ""
    return f"{_count(len(labels), noun)}{note}:\n{at_most(list(labels.values()))}".removesuffix(":\n")
