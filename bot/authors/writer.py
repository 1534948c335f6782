"""Gets one edit from the model, asked for in a different way each time."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bot.authors.base import Draft, Feedback
from bot.authors.styles import describe, style_for
from bot.config import Settings
from bot.edit.change import FileEdit
from bot.edit.names import new_imports
from bot.edit.reply import continuation, is_complete, read_edit
from bot.edit.scope import changed_functions
from bot.errors import Impossible, Rejected, Unreadable
from bot.model.client import Model
from bot.model.context import context_pieces
from bot.model.prompts import NEW_CODE_TOKENS, Style, edit_request, has_place_for_lead, opening, past_lead
from bot.model.server import Overflow, StreamError
from bot.progress import Progress
from bot.syntax.languages import PYTHON
from bot.syntax.source import Source, parse
from bot.tasks.task import Target, Task
from bot.text import decode, listing, words
from bot.verify.project import Project

LARGE_MODEL_ROOM = 5  # times the tokens for new code. A small model that writes at length has lost its way.
LEAST_ROOM = 120
_ENDINGS = {
    "length": "the reply was cut short at its token limit",
    "broken": "the reply was cut short: the server ended the stream without finishing it",
    "repetition": "the reply went into a loop",
}


class EditWriter:
    """Gets edits to one target from the model."""

    def __init__(self, model: Model, project: Project, settings: Settings, progress: Progress) -> None:
        self.model = model
        self._project = project
        self._format = settings.edit_format
        self._progress = progress
        self._prefill = True
        self._continues = False  # whether the last reply went on from its prefill
        self._room = NEW_CODE_TOKENS
        self._stream_failed = False
        self._last_try = ""

    def edit(self, tree: str, task: Task, target: Target, feedback: Feedback, draft: Draft) -> FileEdit:
        style = self._style(task, target, feedback)
        draft.style = describe(style)
        context = context_pieces(target, task, lambda source, name: self._definition(tree, source, name))
        request = edit_request(self.model, task, target, style, context)
        prefill = opening(task, target, style)
        self._last_try = ""
        self._progress.status("reading the prompt")
        resumed = partial(past_lead, prefill=request.prefill, plain=prefill)
        try:
            reply = self.model.ask(
                request,
                _once_a_line(lambda text: is_complete(resumed(text), target, task, prefill)),
                lambda rate: self._progress.status(f"writing, {rate:.0f} tokens/s"),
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
        self._continues = continuation(text, prefill) is not None
        text = text if reply.ending == "stop" else _up_to_last_fence(prefill, text)
        if self._format == "auto" and "@@" not in text:
            self._format = "function"
        if not text and reply.ending != "stop":
            raise Rejected(_ENDINGS[reply.ending])
        try:
            new = parse(target.source.path, read_edit(text, target, task, prefill))
        except Unreadable:
            self._format = "function" if self._format == "auto" else self._format
            # An empty reply shows a chat template that cannot continue a prefill.
            self._prefill = self._prefill and bool(reply.text.strip())
            raise
        self._room = max(LEAST_ROOM, reply.usage.output_tokens * 3 // 2)  # this shows about how long a reply need be
        imports = new_imports(target.source, new) if new.language is PYTHON else []
        if missing := self._project.unresolved(tree, new.path, imports):
            raise Rejected(f"the edit uses {listing([f'`{name}`' for name in missing])}, which does not resolve")
        if target.symbol and target.symbol.kind == "function":
            now = new.symbols[target.symbol.key]
            self._last_try = new.header(now) + new.after_header(now)
        return FileEdit(new.path, target.source.text, new.text, probes=changed_functions(target, new))

    def _style(self, task: Task, target: Target, feedback: Feedback) -> Style:
        is_small = self.model.info.is_small
        diff = self._format == "diff" or (self._format == "auto" and not is_small and bool(target.code.strip()))
        can_lead = self._continues and has_place_for_lead(task, target)
        style = style_for(target, feedback, diff=diff, is_small=is_small, can_lead=can_lead)
        return replace(
            style,
            prefill=self._prefill,
            room=self._room if is_small else max(self._room, NEW_CODE_TOKENS) * LARGE_MODEL_ROOM,
            last_try=self._last_try if style.failure and feedback.number and not is_small else "",
        )

    def _definition(self, tree: str, source: Source, name: str) -> Source | None:
        """The repository's file from which `source` imports a name."""
        for node in source.nodes("import"):
            statement = source.text_of(node)
            module = re.match(r"from\s+([\w.]+)", statement) if name in words(statement) else None
            if module and (path := self._project.module_file(source.path, module[1])):
                return parse(path, decode(self._project.repo.read(tree, path) or b""))
        return None


def _once_a_line(check: Callable[[str], bool]) -> Callable[[str], bool]:
    """Reading a reply against a long file takes time, and the answer changes only as a line or a fence begins."""
    asked = set()

    def sparing(text: str) -> bool:
        current = text.rpartition("\n")[2].strip()
        moment = (text.count("\n"), bool(current), current == "```")
        is_new = moment not in asked
        asked.add(moment)
        return is_new and check(text)

    return sparing


def _up_to_last_fence(prefill: str, reply: str) -> str:
    """The code in a reply that was cut short is whole as far as a closed fence."""
    fences = list(re.finditer(r"(?m)^```.*", prefill + reply))
    closing = [fence for fence in fences[1::2] if fence[0].strip() == "```"]
    return (prefill + reply)[len(prefill) : closing[-1].end()] if closing else ""
