"""Gets one edit from the model, asked for in a different way each time."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from bot.authors.base import Draft, Feedback
from bot.authors.context import briefly, context_pieces
from bot.authors.patches.search import Means, PatchSearch, StartedAfresh
from bot.authors.patches.spots import code_rows, is_patchable
from bot.authors.prompts import NEW_CODE_TOKENS, Style, edit_request, has_place_for_lead, opening, past_lead
from bot.authors.styles import VERY_LONG, describe, is_long, style_for
from bot.core.change import FileEdit
from bot.core.errors import Impossible, Rejected, Unreadable
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.core.task import Task
from bot.core.text import listing
from bot.edit.reply import continuation, is_complete, read_edit
from bot.edit.scope import changed_functions
from bot.index.target import Target
from bot.languages.base import Codebase
from bot.languages.registry import parse
from bot.model.client import ENDINGS, Model, Reply
from bot.model.profile import ModelProfile
from bot.model.server import Overflow, Request, StreamError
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
        self._may_patch = True
        self._room = NEW_CODE_TOKENS
        self._stream_failed = False
        self._last_try = ""
        self._search: PatchSearch | None = None

    @cached_property
    def _profile(self) -> ModelProfile:
        """The model's profile, less the features that its replies to this task have shown not to work."""
        return self.model.profile

    def _can_patch(self, task: Task, target: Target) -> bool:
        """A patch takes several replies, which pays only if the prompt is read once or the function is very long."""
        can_be_led = self._profile.steers_retries and self._profile.prefills and self._may_patch
        if not can_be_led or not is_patchable(task, target):
            return False
        return self.model.info.caches_prompts or len(code_rows(target)) > VERY_LONG

    def _style(self, task: Task, target: Target, feedback: Feedback) -> Style:
        profile = self._profile
        diff = profile.asks_for_diffs and (not self._may_drop_diffs or bool(target.code.strip()))
        can_lead = self._continues and has_place_for_lead(task, target)
        can_patch = not diff and self._can_patch(task, target)
        style = style_for(
            task, target, feedback, diff=diff, is_steered=profile.steers_retries, can_lead=can_lead, can_patch=can_patch
        )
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
        if self._profile.steers_retries and (style.patch or feedback.symptoms) and is_patchable(task, target):
            context = briefly(context)
        as_edit = partial(_as_edit, target, codebase)
        if style.patch:
            if not self._search or self._search.target.source.text != target.source.text:
                self._search = PatchSearch(task, target, feedback.symptoms)
            style = replace(style, excerpt=self._search.excerpt) if is_long(task, target, feedback) else style
        request = edit_request(self.model, task, target, style, context)
        try:
            if style.patch and self._search:
                return self._search.edit(tree, Means(request, partial(self._ask, draft), as_edit))
            self._last_try, prefill = "", opening(task, target, style)
            resumed = partial(past_lead, prefill=request.prefill, plain=prefill)
            reply = self._ask(draft, request, lambda text: is_complete(resumed(text), target, task, prefill))
            edit = as_edit(self._read(task, target, reply, resumed(reply.text), prefill))
        except StartedAfresh as afresh:
            self._may_patch = False
            edit = as_edit(self._read(task, target, afresh.reply, afresh.reply.text, ""))
        if target.symbol and target.symbol.kind == "function":
            new = parse(edit.path, edit.after or "")
            now = new.symbols[target.symbol.key]
            self._last_try = new.header(now) + new.after_header(now)
        return edit

    def _ask(self, draft: Draft, request: Request, is_complete: Callable[[str], bool]) -> Reply:
        self._progress.status("reading the prompt")
        try:
            reply = self.model.ask(
                request,
                _once_a_line(is_complete),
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
        draft.reply += "\n" * bool(draft.reply) + request.prefill + reply.text
        draft.usage += reply.usage
        return reply

    def _read(self, task: Task, target: Target, reply: Reply, text: str, prefill: str) -> str:
        """The file's new text, from a reply that has the whole target or a diff. `text` goes on from `prefill`."""
        self._room = self._room * 3 // 2 if reply.ending == "length" else self._room
        self._continues = continuation(text, prefill) is not None and not reply.reasoning_tokens
        if reply.ending != "stop":  # without a grammar, nothing tells a closing fence from one in the text
            text = _up_to_last_fence(prefill, text) if target.source.language else ""
        if self._may_drop_diffs and "@@" not in text:
            self._profile = replace(self._profile, asks_for_diffs=False)
        if not text and reply.ending != "stop":
            raise Rejected(ENDINGS[reply.ending])
        try:
            edited = read_edit(text, target, task, prefill)
        except Unreadable:
            diffs = self._profile.asks_for_diffs and not self._may_drop_diffs
            # An empty reply shows a chat template that cannot continue a prefill.
            prefills = self._profile.prefills and bool(reply.text.strip())
            self._profile = replace(self._profile, asks_for_diffs=diffs, prefills=prefills)
            raise
        # This shows about how long a reply need be.
        self._room = max(LEAST_ROOM, (reply.usage.output_tokens - reply.reasoning_tokens) * 3 // 2)
        return edited


def _as_edit(target: Target, codebase: Codebase, text: str) -> FileEdit:
    new = parse(target.source.path, text)
    if new.language and (missing := new.language.unresolved_imports(target.source, new, codebase)):
        raise Rejected(f"the edit uses {listing([f'`{name}`' for name in missing])}, which does not resolve")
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
