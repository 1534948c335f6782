"""What an edit may do to a file without a grammar. With no symbols to go by, its words are compared."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.core.errors import Rejected
from bot.core.paths import is_document
from bot.core.task import Task
from bot.core.text import one_line, split
from bot.index.remarks import find_remarks
from bot.index.target import Target
from bot.index.terms import terms_of
from bot.languages.comments import comment_lines
from bot.languages.formats import is_data
from bot.languages.lexers import without_comments
from bot.languages.source import Source

REWORDING = 3  # words in a row that may give way to others
_WORD = re.compile(r"[぀-鿿]|[^\W぀-鿿]+")
# A model that speaks to the user. This only adds to the rules below, which know no phrases.
_CHATTER = re.compile(
    r"(?i)\W*(?:(?:sure|certainly|okay|sorry)\b|here(?:'s| is| are) (?:the|an?|your) (?:\w+ed|new)\b|task:"
    r"|I(?:'m|'ve| have| hope| cannot| can't| \w+ed)\b|let me know|reply with)"
)


@dataclass(frozen=True)
class _Word:
    text: str
    row: int


def check_plausible(target: Target, new: Source, task: Task) -> None:
    old = target.source
    end = target.end + len(new.lines) - len(old.lines)
    _check_comments(old, new, task)
    before, after = (split(without_comments(source.path, source.text)) for source in (old, new))
    asked = set(terms_of(task.text)) | {word.lower() for word in task.clues.words if re.search(r"\d", word)}
    had, has = _words(before, target.start, target.end), _words(after, target.start, end)
    gone, fresh = _differences(had, has)
    for stretch in gone:
        _check_loss(stretch, before, target, task, asked)
    lost = {word for stretch in gone for word in stretch.lost}
    if len(had) > 2 * REWORDING and 2 * len(lost) > len(had) and not task.scope.removal:
        raise Rejected("the reply keeps less than half of the text, so it is no edit of it")
    for row in range(target.start, end):
        if new.lines[row] not in old.lines and _CHATTER.match(new.lines[row]):
            raise Rejected(f"the edit pastes in the model's own words: `{one_line(new.lines[row], 50)}`")
    if is_document(old.path) or old.path.lower().endswith(".txt"):
        if (_fenced_lines(new) - _fenced_lines(old)).intersection(old.lines) and not task.scope.wording:
            raise Rejected("the edit moves a code fence, so that text becomes code")
        _check_additions(_paragraphs(after, has, fresh), task, asked)


def _fenced_lines(source: Source) -> set[str]:
    return {line for code in re.split(r"(?m)^\s*```.*\n", source.text)[1::2] for line in split(code) if line.strip()}


def _words(lines: list[str], start: int, end: int) -> list[_Word]:
    return [
        _Word(text.lower(), row) for row, line in enumerate(lines[start:end], start) for text in _WORD.findall(line)
    ]


@dataclass(frozen=True)
class _Stretch:
    """Old words in a row that have no counterpart, respelt or moved."""

    lost: list[_Word]
    is_replaced: bool


def _differences(had: list[_Word], has: list[_Word]) -> tuple[list[_Stretch], list[_Word]]:
    """What went, and the words that are new without replacing any."""
    matcher = difflib.SequenceMatcher(None, [w.text for w in had], [w.text for w in has], autojunk=False)
    hunks = [(had[i:j], has[k:m]) for tag, i, j, k, m in matcher.get_opcodes() if tag != "equal"]
    added = " ".join(word.text for _, words in hunks for word in words)
    gone, fresh = [], []
    for old, new in hunks:
        texts = [word.text for word in new]
        lost = [w for w in old if re.search(r"\d", w.text) or not difflib.get_close_matches(w.text, texts, 1, 0.7)]
        if lost and f" {' '.join(word.text for word in old)} " not in f" {added} ":
            gone.append(_Stretch(lost, bool(new)))
        fresh += new if len(new) > len(old) + 1 else []
    return gone, fresh


def _check_loss(stretch: _Stretch, lines: list[str], target: Target, task: Task, asked: set[str]) -> None:
    path, rows = target.source.path, sorted({word.row for word in stretch.lost})
    for row in rows:
        line, lost = lines[row], [word.text for word in stretch.lost if word.row == row]
        is_named = bool(asked & {*terms_of(line), *_WORD.findall(line.lower())})
        is_meant = is_named or target.remark == row
        if is_data(path):
            is_allowed = is_meant and (stretch.is_replaced or task.scope.removal)
        elif not is_document(path):
            is_edited = len(lost) < len(_WORD.findall(line))
            is_allowed = is_edited or (is_meant and (stretch.is_replaced or task.scope.removal))
        else:
            facts = _WORD.findall(" ".join(re.findall(r"`[^`]+`|\w+://\S+|\S*\d\S*", line.lower())))
            is_slight = len(stretch.lost) <= (REWORDING if stretch.is_replaced else 1)
            is_reworded = (is_slight and len(lost) < len(_WORD.findall(line))) or task.scope.wording
            is_allowed = (is_reworded and (is_named or not {*facts} & {*lost})) or (is_meant and task.scope.removal)
        if not is_allowed:
            raise Rejected(f"the edit drops or changes `{one_line(line, 60)}`, which the task does not ask for")


def _check_comments(old: Source, new: Source, task: Task) -> None:
    """A comment may not go, and none may come where lines went: that is a placeholder, however it is worded."""
    if sorted(remark.text for remark in find_remarks(old)) != sorted(remark.text for remark in find_remarks(new)):
        raise Rejected("the edit adds or drops a TODO")
    had, has = ([line.text for line in comment_lines(source) if line.text] for source in (old, new))
    if not task.scope.docs and (lost := [text for text in had if text not in has]):
        raise Rejected(f"the edit drops the comment `{one_line(lost[0], 50)}`")


def _paragraphs(lines: list[str], words: list[_Word], fresh: list[_Word]) -> Iterator[str]:
    """The runs of lines that are wholly new."""
    old_rows = {word.row for word in set(words) - set(fresh)}
    rows = {word.row for word in fresh} - old_rows
    text = "".join(line if row in rows else "\n" for row, line in enumerate(lines))
    return (paragraph for paragraph in re.split(r"\n{3,}", text) if paragraph.strip())


def _check_additions(paragraphs: Iterator[str], task: Task, asked: set[str]) -> None:
    for paragraph in paragraphs:
        if not (task.scope.wording or (task.scope.addition and asked & set(terms_of(paragraph)))):
            raise Rejected(f"the edit adds `{one_line(paragraph, 60)}`, which the task does not ask for")
