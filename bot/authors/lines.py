"""Gets the fix of one finding from the model, which sees the finding and only the lines around it."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

from bot.authors.base import Draft
from bot.authors.prompts import fenced
from bot.authors.styles import TEMPERATURE
from bot.core.errors import Rejected, Unchanged, Unreadable
from bot.core.text import Splice, indentation, listing, one_line, spliced, split
from bot.edit.blocks import code_blocks
from bot.edit.hunks import apply_hunks, read_hunks
from bot.edit.imports import with_obvious_imports
from bot.edit.reply import continuation
from bot.index.target import Target
from bot.languages.checker import Finding
from bot.languages.layout import indent_unit
from bot.languages.source import Source, rows
from bot.model.client import ENDINGS, Model
from bot.model.server import Message, Overflow, Request, StreamError

CONTEXT = 2  # lines on each side
SHORT_STATEMENT, SHORT_FUNCTION = 12, 25  # lines; these are rewritten whole


@dataclass(frozen=True)
class _Spot:
    source: Source
    start: int
    end: int
    is_header: bool = False  # of a function, whose body stays as it is

    @property
    def above(self) -> list[str]:
        return self.source.lines[max(0, self.start - CONTEXT * (not self.is_header)) : self.start]

    @property
    def below(self) -> list[str]:
        return self.source.lines[self.end : self.end + (SHORT_STATEMENT if self.is_header else CONTEXT + 1)]

    def with_lines(self, lines: list[str]) -> Source:
        return self.source.with_text(spliced(self.source.lines, [Splice(self.start, self.end, lines)]))


def _spot(source: Source, finding: Finding, attempt: int) -> _Spot:
    row = min(finding.line, len(source.lines)) - 1
    holder, statement = source.holder(row), source.statement_at(row)
    if holder and holder.body:
        below = holder.line + source.header(holder).count("\n") + 1
        # The cause may lie elsewhere in the function, so the last attempt gets all of a short one.
        if holder.end <= below or (attempt > 1 and holder.end - holder.line <= SHORT_FUNCTION):
            return _Spot(source, min(row, holder.line), holder.end)
        if holder.line <= row < below:
            return _Spot(source, holder.line, below, is_header=True)
    if statement and len(span := rows(statement)) <= SHORT_STATEMENT and source.shape(row, row + 1):
        return _Spot(source, span.start, max(span.stop, min(finding.last_line, span.start + SHORT_FUNCTION)))
    return _Spot(source, row, max(row + 1, min(finding.last_line, row + SHORT_FUNCTION, len(source.lines))))


class LineWriter:
    def __init__(self, model: Model) -> None:
        self.model = model

    def write(self, source: Source, finding: Finding, attempt: int, draft: Draft) -> str:
        """The file's new text. Raises `Rejected`."""
        if not source.language or not source.lines:
            raise Rejected("the model edits findings only in files that have a grammar")
        spot = _spot(source, finding, attempt)
        documents = (
            spot.is_header and not source.language.braces and re.match("(?i)missing.*docstring", finding.message)
        )
        new = self._docstring(spot, attempt, draft) if documents else self._rewritten(spot, finding, attempt, draft)
        new = new.with_text(with_obvious_imports(source, new))
        if new.text == source.text:
            raise Unchanged("the reply changes nothing")
        if error := new.syntax_error(source):
            raise Unreadable(f"the edit does not parse: {error}")
        if unknown := new.undefined_names(source):
            raise Rejected(f"the edit uses {listing(unknown)}, which exists nowhere")
        if gone := [
            s.key for s in source.symbols.values() if s.key not in new.symbols and s.start not in source.import_rows
        ]:
            raise Rejected(f"the edit deletes or renames {listing(gone)}, which other files may use")
        return new.text

    def _rewritten(self, spot: _Spot, finding: Finding, attempt: int, draft: Draft) -> Source:
        wish = (
            f"{finding.tool} reports on the line `{one_line(finding.code, 100)}`:\n{one_line(finding.message, 400)}\n"
            "Fix that, and keep what the code does. Reply with the corrected code."
        )
        if spot.is_header and "return" in finding.message.lower():
            header = spot.source.span(spot.start, spot.end)
            kept = header[: header.rfind(")") + 1]
        else:
            kept = "".join(spot.above).rstrip("\n")
        # A small model tends to copy the line, unless the finding stands right above it. That comment is not kept.
        assert spot.source.language
        lead = f"{spot.source.language.line_comment} Corrected for: {one_line(finding.message, 200)}"
        if self.model.profile.steers_retries and attempt != 1 and not (spot.is_header and kept):
            kept = "".join([*spot.above, indentation(spot.source.lines[spot.start]), lead])

        def unled(code: str) -> str:
            return "".join(line for line in split(code) if lead not in line)

        block = unled(self._ask(spot, wish, kept, attempt, draft, lambda code: _read(unled(code), spot)[1]))
        if hunks := re.search(r"(?m)^(?:@@|<{5})", block) and read_hunks(block, spot.source):
            return _only_near(spot, apply_hunks(hunks, Target(spot.source, None, spot.start, spot.end)))
        return _read(block, spot)[0]

    def _docstring(self, spot: _Spot, attempt: int, draft: Draft) -> Source:
        header = spot.source.lines[spot.start : spot.end]
        opening = f'{indentation(header[0])}{indent_unit(spot.source) or "    "}"""'
        pattern = re.compile(r'"""\s*([^\n"]+?)\.?(?:"""|\n)')
        block = self._ask(spot, "Add a one-line docstring.", "".join(header) + opening, attempt, draft, pattern.search)
        if not (summary := pattern.search(block)):
            raise Unreadable("the reply holds no docstring")
        return spot.with_lines([*header, f'{opening}{summary[1]}."""\n'])

    def _ask(
        self, spot: _Spot, wish: str, kept: str, attempt: int, draft: Draft, is_done: Callable[[str], object]
    ) -> str:
        """The code in the reply, from `kept` on. `is_done` sees its whole lines so far."""
        source, model = spot.source, self.model
        assert source.language
        own, tag = source.span(spot.start, spot.end), source.language.name
        prompt = f"From {source.path}:\n{fenced(''.join([*spot.above, own, *spot.below]), tag)}\n\n{wish}"
        prefill = f"```{tag}\n{kept}".rstrip("\n") if model.profile.prefills else ""
        room = (2 * model.server.count(own) + 60) * model.profile.reply_room
        request = Request(
            (Message("user", prompt),), room, prefill, TEMPERATURE * (attempt > model.profile.steers_retries), attempt
        )

        def code_in(reply: str) -> str:
            goes_on = prefill and not prefill.endswith(("```" + tag, "\n")) and "```" + tag not in reply
            return next(iter(code_blocks(prefill + reply if goes_on else continuation(reply, prefill) or reply)), "")

        def is_complete(reply: str) -> bool:
            return reply.endswith("\n```") or (
                "\n" in reply[-12:] and bool(is_done(code_in(reply.rpartition("\n")[0])))
            )

        try:
            reply = model.ask(request, is_complete)
        except (Overflow, StreamError) as error:
            raise Rejected(str(error)) from error
        draft.style, draft.reply = f"lines, {'sampled' if request.temperature else 'greedy'}", prefill + reply.text
        draft.usage += reply.usage
        if reply.ending != "stop":
            raise Rejected(ENDINGS[reply.ending])
        return code_in(reply.text)


def _read(code: str, spot: _Spot) -> tuple[Source, bool]:
    """The file with the reply's version of the spot, and whether the reply is past it."""
    lines, old = split(code), spot.source.lines[spot.start : spot.end]
    bare = [line.strip() for line in lines]
    lead = next((line.strip() for line in reversed(spot.above) if line.strip()), None)
    repeats = sum(line.strip() == lead for line in spot.above)
    after_lead = [row + 1 for row, line in enumerate(bare) if line == lead][:repeats]
    start = after_lead[-1] if after_lead else 0
    if spot.is_header and (keyword := re.match(r"\s*(\W*\w+)", old[0])):
        start = next((row for row, line in enumerate(bare) if line.startswith(keyword[1])), 0)
    following = next((line.strip() for line in spot.source.lines[spot.end :] if line.strip()), None)
    rejoins = [row for row in range(start, len(bare)) if bare[row] == following]
    rejoins = rejoins[sum(line.strip() == following for line in old) :]
    text = "".join(lines[start : rejoins[0] if rejoins else None]).strip("\n")
    own = split(
        textwrap.indent(textwrap.dedent(text + "\n"), min(map(indentation, filter(str.strip, old)), default=""))
    )
    own = own[: 2 * len(old) + 4] if text.strip() else []
    sizes = range(1, len(own) + 1) if spot.is_header else range(len(own), 0 if own else -1, -1)
    for size in sizes:
        if not (new := spot.with_lines(own[:size])).syntax_error(spot.source):
            return new, bool(rejoins) or spot.is_header
    return spot.with_lines(own), bool(rejoins)


def _only_near(spot: _Spot, text: str) -> Source:
    lines = spot.source.lines
    if not text.startswith("".join(lines[: spot.start - len(spot.above)])) or not text.endswith(
        "".join(lines[spot.end + len(spot.below) :])
    ):
        raise Rejected("the edit changes lines that are far from the finding")
    return spot.source.with_text(text)
