"""Gets one edit from the model, asked for in a different way each time."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from bot.authors.base import Draft, Feedback
from bot.authors.context import context_pieces
from bot.authors.prompts import NEW_CODE_TOKENS, Style, edit_request, has_place_for_lead, opening, past_lead
from bot.authors.styles import describe, style_for
from bot.core.change import FileEdit
from bot.core.errors import Impossible, Rejected, Unreadable
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.core.task import Task
from bot.core.text import listing
from bot.edit.reply import continuation, is_complete, read_edit
from bot.edit.scope import changed_functions
from bot.index.target import Target
from bot.languages.registry import parse
from bot.model.client import ENDINGS, Model
from bot.model.profile import ModelProfile
from bot.model.server import Overflow, StreamError
from bot.verify.project import Project

LEAST_ROOM = 120


class EditWriter:
    """Gets edits to one target from the model."""

    def __init__(self, model: Model, project: Project, settings: Settings, progress: Progress) -> None:
        self.model = model
        self._project = project
        self._may_drop_diffs = settings.edit_format == "auto"
        self._progress = progress
        self._continues = False  # whether the last reply went on from its prefill
        self._room = NEW_CODE_TOKENS
        self._stream_failed = False
        self._last_try = ""

    @cached_property
    def _profile(self) -> ModelProfile:
        """The model's profile, less the features that its replies to this task have shown not to work."""
        return self.model.profile

    def _style(self, task: Task, target: Target, feedback: Feedback) -> Style:
        profile = self._profile
        diff = profile.asks_for_diffs and (not self._may_drop_diffs or bool(target.code.strip()))
        can_lead = self._continues and has_place_for_lead(task, target)
        style = style_for(target, feedback, diff=diff, is_steered=profile.steers_retries, can_lead=can_lead)
        if style.lead == "comment" and task.clues.last_part and not style.free_signature:
            style = replace(style, lead="last part")  # the other samples tend to do only the first
        if profile.steers_retries:
            return replace(style, prefill=profile.prefills, room=self._room)
        room = max(self._room, NEW_CODE_TOKENS) * profile.reply_room
        last_try = self._last_try if style.failure and feedback.number else ""
        return replace(style, prefill=profile.prefills, room=room, last_try=last_try)

    def edit(self, tree: str, task: Task, target: Target, feedback: Feedback, draft: Draft) -> FileEdit:
        style = self._style(task, target, feedback)
        draft.style = describe(style)
        codebase = self._project.codebase(tree, target.source.path)
        context = context_pieces(target, task, codebase)
        request = edit_request(self.model, task, target, style, context)
        prefill = opening(task, target, style)
        self._last_try = ""
        self._progress.status("reading the prompt")
        resumed = partial(past_lead, prefill=request.prefill, plain=prefill)
        try:
            reply = self.model.ask(
                request,
                _once_a_line(lambda text: is_complete(resumed(text), target, task, prefill)),
                lambda rate: self._progress.status(f"writing, {rate:.{0 if rate >= 1 else 2}f} tokens/s"),
            )
        except Overflow as error:
            raise Impossible(f"{error}; raise --window") from error
        except StreamError as error:
            if self._stream_failed:
                raise
            self._stream_failed = True
            raise Rejected(str(error)) from error
        self._stream_failed = False
        draft.reply += request.prefill + reply.text
        draft.usage += reply.usage
        self._room = self._room * 3 // 2 if reply.ending == "length" else self._room
        text = resumed(reply.text)
        self._continues = continuation(text, prefill) is not None and not reply.reasoning_tokens
        if reply.ending != "stop":  # without a grammar, nothing tells a closing fence from one in the text
            text = _up_to_last_fence(prefill, text) if target.source.language else ""
        if self._may_drop_diffs and "@@" not in text:
            self._profile = replace(self._profile, asks_for_diffs=False)
        if not text and reply.ending != "stop":
            raise Rejected(ENDINGS[reply.ending])
        try:
            new = parse(target.source.path, read_edit(text, target, task, prefill))
        except Unreadable:
            diffs = self._profile.asks_for_diffs and not self._may_drop_diffs
            # An empty reply shows a chat template that cannot continue a prefill.
            prefills = self._profile.prefills and bool(reply.text.strip())
            self._profile = replace(self._profile, asks_for_diffs=diffs, prefills=prefills)
            raise
        # This shows about how long a reply need be.
        self._room = max(LEAST_ROOM, (reply.usage.output_tokens - reply.reasoning_tokens) * 3 // 2)
        if new.language and (missing := new.language.unresolved_imports(target.source, new, codebase)):
            raise Rejected(f"the edit uses {listing([f'`{name}`' for name in missing])}, which does not resolve")
        if target.symbol and target.symbol.kind == "function":
            now = new.symbols[target.symbol.key]
            self._last_try = new.header(now) + new.after_header(now)
        return FileEdit(new.path, target.source.text, new.text, probes=changed_functions(target, new))


def _once_a_line(check: Callable[[str], bool]) -> Callable[[str], bool]:
    """Makes a slow check of a growing reply run only when a new line or a fence begins."""
    asked = set()

    def sparing(text: str) -> bool:
        current = text.rpartition("\n")[2].strip()
        moment = (text.count("\n"), bool(current), current == "```")
        is_new = moment not in asked
        asked.add(moment)
        return is_new and check(text)

    return sparing


def _up_to_last_fence(prefill: str, reply: str) -> str:
    """The part of a cut-off reply that ends with its last closed fence."""
    fences = list(re.finditer(r"(?m)^```.*", prefill + reply))
    closing = [fence for fence in fences[1::2] if fence[0].strip() == "```"]
    return (prefill + reply)[len(prefill) : closing[-1].end()] if closing else ""
