"""Tells a fix from an edit that only makes a tool say nothing."""

import re
from collections import Counter

from bot.core.text import listing
from bot.index.markers import DIRECTIVE
from bot.languages.comments import comment_lines
from bot.languages.source import Source


def silencing(old: Source, new: Source) -> str | None:
    """Each tool has directives of its own, so a comment may neither gain a word nor lose one, unless it documents."""
    (had, documented), (has, documents) = _comment_words(old), _comment_words(new)
    if gained := has - had:
        return f"the edit adds a comment (`{listing(list(gained), 1)}`), which fixes nothing"
    if lost := (had - has) + (documented - documents):
        return f"the edit drops words from a comment (`{listing(list(lost), 1)}`)"
    if not new.language:
        return None
    escapes = [Counter(re.findall(new.language.escapes or "(?!)", f"{_code(s)} {s.root}")) for s in (old, new)]
    if added := escapes[1] - escapes[0]:
        return f"the edit gets round the tool with `{next(iter(added)).strip('( ')}`"
    if len(new.nodes("annotation")) < len(old.nodes("annotation")) and old.names() - new.names() <= _types(old):
        return "the edit drops a type hint, so that the code is no longer checked"
    return None


def _comment_words(source: Source) -> tuple[Counter[str], Counter[str]]:
    plain, documenting = Counter[str](), Counter[str]()
    for line in comment_lines(source):
        documents = line.is_docstring or source.text.startswith(("/**", "///"), line.comment.start)
        (documenting if documents and not DIRECTIVE.search(line.text) else plain).update(
            re.findall(r"\w+", line.text.lower())
        )
    return plain, documenting


def _code(source: Source) -> str:
    return " ".join(token for _, token in source.shape())


def _types(source: Source) -> set[str]:
    return {name for node in source.nodes("annotation") for name in re.findall(r"\w+", source.text_of(node))}
