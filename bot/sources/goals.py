"""Gives a task its goal and scope.

A goal that lets behaviour stay is given only if the whole text asks for it: once its phrases are taken out, nothing
but filler may be left. An unforeseen wording thus gets the goal that behaviour changes, and costs at most a hold.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from bot.core.paths import is_document
from bot.core.task import GoalKind, Scope, Task
from bot.core.text import words
from bot.sources.clues import clues_in


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.DOTALL)


_FILLER = words(
    "please can could you also a an the this that these those it its here below above to of in for on and so is "
    "there all any more bit little function method class code logic body implementation signature"
)
_PARTS = words(
    "loop loops nested if ifs else branch branches condition conditions conditional conditionals block chain"
)
_DOCUMENTED = words(
    "parameter parameters params argument arguments args return returns value type types raises exceptions"
)
_ADJECTIVES = (
    r"(?:(?:a|an|the|its|this|some|missing|short|brief|better|proper|one-line|\w+-style|typos?|spelling|in|of) )*"
)
_IT = r"(?:(?:this|it|the|these) )?(?:(?:function|method|code|for|nested|loops?|if/else|concatenation) )*"
# What the documentation is to say runs to the end of its clause.
_TOPIC = r"(?:(?:,|,? and) (?=(?:wh\w+|how)\b)|(?!;|[.!]\s|,|\b(?:and|but|then|also|plus)\b).)+"
_DOCSTRING = r"docstrings?|jsdoc(?: comment)?|javadoc|doc ?comments?"
_DOCUMENTS = _pattern(
    rf"\b(?:add|write|update|improve|fix|correct|clarify|reword|expand) {_ADJECTIVES}"
    rf"(?:(?:{_DOCSTRING})(?: (?:to|for) \S+)?"
    rf"(?: (?:explaining|describing|saying|listing|that|which|about|with) {_TOPIC})?"
    rf"|(?:comments?|docs|documentation)(?: (?:explaining|that explains|describing) {_TOPIC})?)"
    rf"|^(?:please )?document\b(?: (?:that|wh\w+|how) {_TOPIC})?|^(?:needs an? )?(?:{_DOCSTRING}|docs)\b"
    r"|^(?:explain|describe)(?: (?:what|how|why) (?:this|it) (?:does|works))?\b"
    r"|(?:この(?:関数|メソッド|クラス)[にの]\s*)?(?:docstring|ドキュメント|コメント)\s*を(?:追加|書い|更新|修正)[ぁ-ん]*"
)
_ANNOTATES = _pattern(
    rf"\b(?:(?:add|write) {_ADJECTIVES})?type[ -]?(?:hints?|annotations?)|\badd {_ADJECTIVES}(?:return type|types)\b"
    r"(?: (?:hint|annotation))?|^annotate\b|型(?:ヒント|注釈)を(?:追加|付け)[ぁ-ん]*"
)
# For each way of writing code, a pattern for its text or its syntax tree.
CONSTRUCTS = {
    "comprehension": r"_comprehension\b",
    "generator expression": r"\(generator_expression",
    "f-string": r"\(interpolation",
    "template literal": r"\(template_substitution",
    "ternary": r"\((?:conditional|ternary)_expression",
    "early return": r"\breturn\b",
    "guard clause": r"\b(?:return|continue)\b",
}
_REWRITE = (
    rf"(?:us(?:e|ing)|(?:rewrite|convert|turn|replace) {_IT}(?:as|with|using|to|into)|with"
    r"|(?:can|could|should) (?:\w+ly |just )?be) (?:an? |the )?"
)
_KEEPS = _pattern(
    rf"\b(?:refactor|simplify|optimi[sz]e|tidy|(?:clean|speed|tidy) {_IT}up|cleanup|reduce (?:the )?nesting)\b"
    rf"|\b(?:make|to be) {_IT}(?:more )?(?:readable|simpler|clearer|shorter|cleaner|faster|efficient|idiomatic)\b"
    r"|\bfor (?:readability|clarity|speed)\b|\b(?:without changing|keep(?:ing)?) (?:its |the )?(?:same )?behaviou?r\b"
    rf"|\b{_REWRITE}(?:list |dict |set )?(?P<construct>{'|'.join(CONSTRUCTS)})s?(?: instead(?: of (?:an? |the )?\S+)?)?"
    r"|\buse (?P<means>[\w.]+) instead of (?:an? |the )?(?:for |manual )?loop\b"
    r"|\breplace (?:the|this) (?:for )?loop with (?P<replacement>[\w.]+)"
    r"|\brename (?:the )?(?:local )?(?:variable )?\w+ to (?P<name>\w+)"
    r"|\b(?:remove|delete|drop) (?:the |this )?(?:unused|dead|redundant|duplicated?) (?:code|else|variables?(?: \w+$)?)"
    rf"|\bextract {_IT}into (?:an? )?(?:helper function|helper|function|variable)(?: (?:called|named) (?P<helper>\w+))?"
    r"|リファクタリング[ぁ-ん]*"
)
_FIXES = _pattern(
    r"\b(?:fix|debug|repair|implement|finish|complete|write)(?: me)?\b|\b(?:bugs?|buggy|broken|wrong|incorrect)\b"
    r"|\boff[ -]by[ -]one(?: error)?\b|(?:この)?バグを(?:直|修正)[ぁ-ん]*|実装[ぁ-ん]*"
)
_PASSES = _pattern(
    r"\b(?:make|get|so(?: that)?) (?:all )?(?:the |its |this )?(?:failing |red )?(?:test\S*|this)(?: \S+)? (?:to )?"
    r"(?:pass(?:es|ing)?|green)(?: again)?|\bfix (?:all )?(?:the |this )?(?:failing |red |broken )?test\S*"
)
_ASKS_FOR_FIX = _pattern(r"^\W*(?:please )?(?:fix|debug|repair|correct|bug)\b|バグ")
_SCOPE = {
    "docs": r"\b(?:docstrings?|jsdoc|javadoc|docs?|document(?:ation)?|comments?|typos?|spelling|explain|describe)\b"
    r"|ドキュメント|コメント",
    "signature": r"\b(?:arg(?:ument)?s?|param(?:eter)?s?|kwargs?|keyword|option(?:al)?|flag|default|signature|accepts?"
    r"|annotat\w+|type ?hints?|types|return type)\b|引数|型",
    "definition": r"\b(?:async|decorat\w+|static|classmethod|staticmethod|property)\b|@\w",
    "exit": r"\b(?:exit|quit|abort|terminate|kill)|終了",
    "at_line": r"\b(?:here|this line|below)\b",
    "several_parts": r"\b(?:and|but|then)\b|[;.]\s|\s\(\w+ \w",
    "removal": r"\b(?:remove|delete|drop|stop|not|never|no|without|instead|keep|leave|avoid|allow)\b|n't\b",
    "addition": r"\b(?:add|append|insert|write|mention|say|note|list|include|document|describe|explain|expand|show)\b"
    r"|追加|追記|書",
    "wording": r"\b(?:re(?:word|write|phrase)|shorten|simplify|clarify|clearer|shorter|simpler)\b|書き直",
}


def with_goal(task: Task, *, is_stub: bool = False, paths: Sequence[str] = ()) -> Task:
    """`is_stub` tells whether the target does nothing yet, and `paths` are the files to edit if not the task's own."""
    text = _plain(task, paths)
    goal = GoalKind.DOCUMENT if all(map(is_document, paths or [task.path])) else _goal_of(text)
    is_bare_fix = goal is GoalKind.CHANGE and _is_only(text, _FIXES)
    clues = clues_in(task.text)
    names_a_test = any(name.lower().startswith("test") for name in clues.names)
    return replace(
        task,
        goal=goal,
        scope=Scope(**{name: bool(re.search(pattern, task.text, re.IGNORECASE)) for name, pattern in _SCOPE.items()}),
        clues=replace(clues, additions=tuple(_constructs(text))) if goal is GoalKind.KEEP else clues,
        owns_red_tests=is_bare_fix or (not names_a_test if goal is GoalKind.PASS_TESTS else is_stub),
        asks_for_fix=not is_stub and (is_bare_fix or goal is GoalKind.PASS_TESTS or bool(_ASKS_FOR_FIX.search(text))),
    )


def _plain(task: Task, paths: Sequence[str]) -> str:
    """The text on one line, with "this" for each mention of the target."""
    text = " ".join(re.sub(r"`|\(\)", "", task.text).split())
    names = [*paths, task.path, task.path.rpartition("/")[2], task.symbol or "", (task.symbol or "").rpartition(".")[2]]
    for name in filter(None, names):  # not the first word, which is the verb even in a function called `simplify`
        text = re.sub(rf"(?<= ){re.escape(name)}(?![\w-]| (?:the|a|an)\b)", "this", text)
    return text


def _goal_of(text: str) -> GoalKind:
    readings = (
        (GoalKind.DOCUMENT, _DOCUMENTS, _DOCUMENTED | _PARTS),
        (GoalKind.ANNOTATE, _ANNOTATES, _DOCUMENTED - {"raises"}),
        (GoalKind.KEEP, _KEEPS, _PARTS),
        (GoalKind.PASS_TESTS, _PASSES, {"fix", "implement", "bug"}),
    )
    matching = (goal for goal, phrases, filler in readings if phrases.search(text) and _is_only(text, phrases, filler))
    return next(matching, GoalKind.CHANGE)


def _is_only(text: str, phrases: re.Pattern[str], filler: Collection[str] = ()) -> bool:
    return set(re.findall(r"\w+", phrases.sub(" ", text).lower())) <= _FILLER.union(filler)


def _constructs(text: str) -> Iterator[tuple[str, str]]:
    """What a refactoring says to use."""
    for match in _KEEPS.finditer(text):
        for group, name in match.groupdict().items():
            if name:
                yield name, CONSTRUCTS[name.lower()] if group == "construct" else rf"\b{re.escape(name.strip('.'))}\b"
