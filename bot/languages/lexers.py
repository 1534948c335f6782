"""Where the comments are in a file without a grammar. Pygments' lexers know them for some 500 languages."""

import fnmatch
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from bot.core.paths import is_markdown

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_HTML = r"<!--[\s\S]*?(?:-->|\Z)"
# Pygments takes no notice of comments in Markdown, and does of those in the code that a document shows.
_MARKDOWN = re.compile(
    rf"(?m)^[ \t]*(?P<fence>`{{3,}}|~{{3,}})[\s\S]*?(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`|(?P<comment>{_HTML})"
)
_RST = re.compile(r"(?mi)^(?P<indent>[ \t]*)(?P<comment>\.\. (?!_|(?!todo)[\w:-]+::).*(?:\n(?P=indent)[ \t]+\S.*)*)")
_UNKNOWN = re.compile(
    rf"\"(?:[^\"\\\n]|\\.)*\"|(?<!\w)'[^'\n]*'|(?P<comment>{_HTML}|(?<!\S)/\*+\s[\s\S]*?(?:\*/|\Z)"
    r"|(?<!\S)(?:#|//|--(?=\s|[A-Z])|;|%\s).*)"
)
# Any kind of file may be a template, whatever its name says: Jinja and Twig, Handlebars, Go, ERB, JSP, Blade.
_TEMPLATE = re.compile(
    r"(?s)(?<![$\"'`])(?P<comment>\{#(?=[\s-]|[A-Z]{4}).{0,5000}?#\}|\{\{!--.{0,5000}?--\}\}|\{\{!.{0,5000}?\}\}"
    r"|\{\{-? ?/\*.{0,5000}?\*/ ?-?\}\}|<%#.{0,5000}?%>|<%--.{0,5000}?--%>|\{\{--.{0,5000}?--\}\})"
)
# Suffixes that Pygments does not know, or has needlessly many lexers for.
_LEXERS = {".sql": "sql", ".svelte": "html", ".astro": "html", ".html": "html", ".xml": "xml", ".bats": "bash"}


@lru_cache(maxsize=16)
def comment_spans(path: str, text: str) -> list[tuple[int, int]]:
    """The offsets of each comment, signs included, in order."""
    if is_markdown(path) or path.lower().endswith(".rst"):
        return list(_matches(_MARKDOWN if is_markdown(path) else _RST, text))
    templates = list(_matches(_TEMPLATE, text))
    masked = _TEMPLATE.sub(lambda match: re.sub(r".", " ", match[0]), text)
    # Where languages share a suffix, as R and Rebol do, the file is in the one that finds the most comments.
    readings = [list(_lexed(lexer, masked)) for lexer in _lexers(PurePosixPath(path), text)]
    spans = max(readings, key=len) if readings else list(_matches(_UNKNOWN, masked))
    found: list[tuple[int, int]] = []
    for start, end in sorted(spans + templates):
        if not found or start >= found[-1][1]:
            found.append((start, end))
    return found


def without_comments(path: str, text: str) -> str:
    """The text on the same lines as before."""
    for start, end in reversed(comment_spans(path, text)):
        text = text[:start] + "\n" * text.count("\n", start, end) + text[end:]
    return text


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    return (match.span("comment") for match in pattern.finditer(text) if match["comment"])


def _lexers(path: PurePosixPath, text: str) -> list["Lexer"]:
    """Those for a file's name, in any letter case, or else for the program in its first line."""
    from pygments.lexers import get_lexer_by_name  # slow to import

    interpreter = re.match(r"#!\S*/(?:env (?:-S )?)?([a-z]+)", text)
    if named := _LEXERS.get(path.suffix.lower()):
        return [get_lexer_by_name(named)]
    names = [aliases[0] for aliases, pattern in _known() if pattern.match(path.name)]
    names = names or [aliases[0] for aliases, _ in _known() if interpreter and interpreter[1] in aliases]
    return [get_lexer_by_name(name) for name in names if name != "text"]


@cache
def _known() -> list[tuple[tuple[str, ...], re.Pattern[str]]]:
    from pygments.lexers import get_all_lexers

    return [
        (aliases, re.compile("|".join(map(fnmatch.translate, globs)), re.IGNORECASE))
        for _, aliases, globs, _ in get_all_lexers(plugins=False)
        if aliases and globs
    ]


def _lexed(lexer: "Lexer", text: str) -> Iterator[tuple[int, int]]:
    """Some lexers give a comment in pieces, and some give it with the space around it."""
    from pygments import token

    comment: Any = token.Comment  # its stubs do not know that `in` tests for a kind of token

    not_prose = (comment.Preproc, comment.PreprocFile, comment.Hashbang)
    spans: list[list[int]] = []
    position, is_open = 0, False
    tokens: Iterator[tuple[int, Any, str]] = lexer.get_tokens_unprocessed(text)
    for _, kind, value in tokens:
        start, position = position, position + len(value)  # lexers within lexers miscount their offsets
        if kind in comment and kind not in not_prose:
            if is_open:
                spans[-1][1] = position
            else:
                spans.append([start, position])
            is_open = kind in comment.Multiline or not value.endswith("\n")
        elif value:
            is_open = False
    for start, end in spans:
        raw = text[start:end]
        if raw.strip():
            yield start + len(raw) - len(raw.lstrip()), start + len(raw.rstrip())
