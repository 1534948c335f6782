"""Examples in a task's comment or its target's docstring, which are run as tests."""

import ast
import re
from collections.abc import Iterator

from bot.core.task import Example
from bot.languages.python.syntax import python_tree
from bot.languages.source import Source, Symbol

_CALL = re.compile(r"(?<![\w.])[^\W\d][\w.]*\(")
_GIVES = re.compile(
    r"\s*`?\s*(?:==|=>|->|→|(?:should |must )?(?:returns?|gives?|yields?|equals?)\b|(?:should|must) be\b|is\b)\s*`?"
)
_RAISES = re.compile(r"\s*`?\s*(?:->\s*)?(?:should |must )?raises?\s+(?:an? )?`?([A-Z]\w+)")
_IS_THE_BUG = re.compile(r"\b(?:currently|today|now|wrongly|incorrectly|instead of|not|but|why)\W*$", re.IGNORECASE)
_WAS_THE_BUG = re.compile(r"\W*(?:instead|but\b|(?:which |that )?is wrong|not\b|should\b|expected\b|today|now\b)", re.I)


def examples_in(source: Source, symbol: Symbol | None, text: str) -> tuple[Example, ...]:
    node = source.docstring(symbol) if symbol else None
    tree = python_tree(source.text_of(node)) if node else None
    docstring = (ast.get_docstring(tree) if tree else None) or ""
    found = [*_doctests(source.path, docstring), *_doctests(source.path, text)]
    for line in text.split("\n"):
        for example in _inline(source.path, line):
            if not symbol or example.needs in source.symbols:
                found.append(example)
    return tuple(found)


def _doctests(path: str, text: str) -> Iterator[Example]:
    if ">>>" not in text:
        return
    import doctest  # slow to import

    try:
        parsed = doctest.DocTestParser().get_examples(text)
    except ValueError:
        return
    for example in parsed:
        if not example.options.get(doctest.SKIP):
            raises = re.match(r"(?:\w+\.)*(\w*)", example.exc_msg or "")
            yield Example(path, example.source.strip(), example.want.strip(), raises[1] if raises else "")


def _inline(path: str, line: str) -> Iterator[Example]:
    """`slug("A b") == "a-b"`, `slug("") -> ""`, `slug(None) raises TypeError`."""
    position = 0
    while call := _CALL.search(line, position):
        position = call.end()
        ends = (match.end() for match in re.compile(r"[)\]]").finditer(line, position))
        for end in (end for end in ends if python_tree(line[call.start() : end])):
            code, name = line[call.start() : end], re.split(r"[.(]", call[0])[0]
            if raised := _RAISES.match(line, end):
                example, position = Example(path, code, raises=raised[1], needs=name), raised.end()
            elif (gives := _GIVES.match(line, end)) and (want := _literal_at(line[gives.end() :])):
                example, position = Example(path, code, want, needs=name), gives.end() + len(want)
            else:
                continue
            if not _IS_THE_BUG.search(line[: call.start()]) and not _WAS_THE_BUG.match(line, position):
                yield example
            break


def _literal_at(text: str) -> str:
    """The shortest start of `text` that is a whole literal."""
    for boundary in re.finditer(r"(?<=\S)(?=\s*(?:$|[,;`)]|\.(?!\d))|\s+[^\W\d]|\s+\()", text):
        try:
            ast.literal_eval(text[: boundary.start()])
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return text[: boundary.start()]
    return ""
