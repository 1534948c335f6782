"""Gets one edit from the model, asked for in a different way each time."""

import re
from collections.abc import Callable

from bot.authors.base import Draft, Feedback
from bot.config import Settings
from bot.edit.change import FileEdit
from bot.edit.names import new_imports
from bot.edit.reply import is_complete, read_edit
from bot.edit.scope import changed_functions, is_stub
from bot.errors import Impossible, Rejected, Unreadable
from bot.model.client import Model
from bot.model.context import context_pieces
from bot.model.prompts import NEW_CODE_TOKENS, Style, edit_request
from bot.model.server import Overflow, StreamError
from bot.progress import Progress
from bot.syntax.languages import PYTHON
from bot.syntax.source import Source, parse
from bot.tasks.task import Target, Task
from bot.text import decode, listing, one_line, words
from bot.verify.project import Project

LARGE_MODEL_ROOM = 5  # times the tokens for new code. A small model that writes at length has lost its way.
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
        self._room = NEW_CODE_TOKENS
        self._stream_failed = False
        self._last_try = ""

    def edit(self, tree: str, task: Task, target: Target, feedback: Feedback, draft: Draft) -> FileEdit:
        style = self._style(target, feedback)
        draft.style = _describe(style)
        context = context_pieces(target, task, lambda source, name: self._definition(tree, source, name))
        request = edit_request(self.model, task, target, style, context)
        self._last_try = ""
        self._progress.status("reading the prompt")
        try:
            reply = self.model.ask(
                request,
                _once_a_line(lambda text: is_complete(text, target, task, request.prefill)),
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
        self._room *= 2 if reply.ending == "length" else 1
        text = reply.text if reply.ending == "stop" else _up_to_last_fence(request.prefill, reply.text)
        if self._format == "auto" and "@@" not in text:
            self._format = "function"
        if not text and reply.ending != "stop":
            raise Rejected(_ENDINGS[reply.ending])
        try:
            new = parse(target.source.path, read_edit(text, target, task, request.prefill))
        except Unreadable:
            self._format = "function" if self._format == "auto" else self._format
            # An empty reply shows a chat template that cannot continue a prefill.
            self._prefill = self._prefill and bool(reply.text.strip())
            raise
        imports = new_imports(target.source, new) if new.language is PYTHON else []
        if missing := self._project.unresolved(tree, new.path, imports):
            raise Rejected(f"the edit uses {listing([f'`{name}`' for name in missing])}, which does not resolve")
        if target.symbol and target.symbol.kind == "function":
            now = new.symbols[target.symbol.key]
            self._last_try = new.header(now) + new.after_header(now)
        return FileEdit(new.path, target.source.text, new.text, probes=changed_functions(target, new))

    def _style(self, target: Target, feedback: Feedback) -> Style:
        """Greedy first. Then the failure is shown, the old body hidden, and the temperature raised, in turn."""
        is_small = self.model.info.is_small
        diff = self._format == "diff" or (self._format == "auto" and not is_small and bool(target.code.strip()))
        symbol, number = target.symbol, feedback.number
        is_function = bool(symbol and symbol.kind == "function")
        # Without tests that say what the function does, its old body is the only record of that.
        may_hide = is_function and feedback.specified and not diff
        stub = bool(symbol and is_stub(target.source, symbol))
        hide_body = may_hide and not stub and number % 8 in (2, 3, 4, 6)
        shows_failure = number % 8 in (0, 1, 5) or not is_small
        failure = ""
        if feedback.assertion and shows_failure and not hide_body:
            assertion = feedback.assertion.partition("\n")[0] if stub and not number else feedback.assertion
            failure = f"This test fails:\n{assertion[:600]}"
        elif feedback.rejection and shows_failure:
            failure = f"The last reply was refused: {one_line(feedback.rejection, 200)}."
        return Style(
            diff=diff,
            hide_body=hide_body,
            prefill=self._prefill,
            free_signature=bool(re.search(r"TypeError.*argument", feedback.assertion))
            or (number % 4 == 3 and not feedback.specified),
            temperature=0.0 if number == 0 or (hide_body and number == 2) else 0.7,
            seed=number,
            room=self._room if is_small else self._room * LARGE_MODEL_ROOM,
            failure=failure,
            last_try=self._last_try if failure and number and not is_small else "",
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


def _describe(style: Style) -> str:
    parts = ["diff" if style.diff else "function", "sampled" if style.temperature else "greedy"]
    return ", ".join(parts + ["failure shown"] * bool(style.failure) + ["old body hidden"] * style.hide_body)
