"""Small trials of the model. What a server says of its window, tools or templates is often not what happens."""

import json
import random
import re
from collections.abc import Iterator
from typing import Any

import psutil

from bot.authors.prompts import Style, edit_request
from bot.core.errors import BotError, Rejected
from bot.core.progress import Progress
from bot.core.task import Task
from bot.core.text import one_line
from bot.edit.blocks import code_blocks
from bot.edit.hunks import apply_hunks, read_hunks
from bot.frontends.doctor.diagnosis import Diagnosis
from bot.index.target import Target
from bot.languages.registry import parse
from bot.model.calls import read_call
from bot.model.client import ENDINGS, Model, Reply
from bot.model.server import Message, Overflow, Request, StreamError
from bot.model.structured import check_schema, object_schema
from bot.sources.requests.tools import TOOLS

SLOW_RATE = 2.0  # tokens a second; models that fit in memory are faster on any recent processor
SMALL_WINDOW = 4096
FILL_SECONDS = 30  # how long the trial of the window may read
_SAMPLE = 'def greet(name):\n    text = "Hello, " + name\n    return text\n'
_FILLER = "river stone garden cloud table window paper music yellow animal market winter"


def _said(text: str, max_tokens: int, **options: Any) -> Request:
    return Request((Message("user", text),), max_tokens, **options)


def _filler(words: int) -> str:
    """Random text for a long prompt, so that the server's prompt cache cannot shorten the reading."""
    return " ".join(random.choices(_FILLER.split(), k=words))


class Trials:
    def __init__(self, model: Model, progress: Progress) -> None:
        self._model = model
        self._progress = progress
        self._reading_rate = 1.0
        self._is_slow = False

    def run(self, *, code: bool, plans: bool) -> Iterator[Diagnosis]:
        trials = {"thinking": self._thinking, "speed": self._speed, "window": self._window}
        trials |= {"prefill": self._prefill, "diffs": self._diffs} if code else {}
        trials |= {"json": self._json, "tools": self._tools} if plans else {}
        for topic, trial in trials.items():
            if self._is_slow:
                return
            self._progress.status(f"trying {topic}")
            try:
                yield trial()
            except BotError as error:
                yield Diagnosis.of_error(topic, error)
                return

    def _thinking(self) -> Diagnosis:
        """It comes first, since a server may load the model only now, and the other trials use what it shows."""
        reply, profile = self._model.ask(_said("What is 2 plus 3? Answer in a sentence.", 40)), self._model.profile
        if reply.ending == "reasoning":
            raise BotError(ENDINGS[reply.ending], "Raise --reasoning-tokens, or use a model that need not reason.")
        if not profile.reasons:
            return Diagnosis("thinking", "ok", "the model answers without reasoning first")
        text = f"the model reasons first, here for {reply.reasoning_tokens} tokens"
        if profile.thinks:
            return Diagnosis("thinking", "ok", text)
        advice = "A model whose reasoning can be turned off makes several attempts in the time of this one's first."
        return Diagnosis("thinking", "warning", f"{text}, although it was asked not to", advice)

    def _speed(self) -> Diagnosis:
        rates, swapped_in = [0.0], psutil.swap_memory().sin
        prompt = f"{_filler(200)}\n\nIgnore those words. Count from 1 to 50, with commas."
        reply = self._model.ask(_said(prompt, 40), on_token=rates.append)
        if not reply.text.strip() and reply.ending != "reasoning":
            raise BotError("the model's reply is empty", "Use an instruction-tuned model.")
        usage = reply.usage
        writing = rates[-1] or usage.output_tokens / usage.model_seconds
        self._reading_rate = usage.prompt_tokens / max(usage.model_seconds - (usage.output_tokens - 1) / writing, 0.001)
        text = f"reads {self._reading_rate:.0f} and writes {writing:.1f} tokens/s"
        if writing < SLOW_RATE:
            self._is_slow = True
            is_swapping = psutil.swap_memory().sin > swapped_in
            advice = "Free memory, lower --window, or use a smaller model." if is_swapping else "Use a smaller model."
            cause = ", while the machine swaps" if is_swapping else ""
            return Diagnosis("speed", "warning", f"{text}{cause}; too slow for further trials", advice)
        return Diagnosis("speed", "ok", text)

    def _window(self) -> Diagnosis:
        """A server that truncates drops the start of a prompt, so a number is put there and asked for at the end."""
        model, window = self._model, self._model.capacity.window
        fullest = window * 0.9 - 150 - min(window // 4, model.profile.reasoning_room) * model.profile.reasons
        wanted = min(fullest, max(300, self._reading_rate * FILL_SECONDS))
        number, words = str(random.randint(1000, 9999)), int(wanted * 1000 / model.server.count(_filler(1000)))
        request = _said(f"The secret number is {number}.\n\n{_filler(words)}\n\nWhat is the secret number?", 20)
        advice = "Give the server a larger window, or pass its real one with --window."
        try:
            reply = model.ask(request)
        except Overflow as error:
            return Diagnosis("window", "failed", f"said to be {window} tokens, but {error}", advice)
        sent = reply.usage.prompt_tokens
        if not reply.text and reply.ending != "stop":
            return Diagnosis("window", "warning", f"said to be {window} tokens; no telling, as {ENDINGS[reply.ending]}")
        if number not in reply.text:
            text = f"said to be {window} tokens, but the start of a prompt of {sent} was not recalled"
            return Diagnosis("window", "warning", text, advice)
        text = f"{window} tokens; the start of a prompt of {sent} was recalled"
        text += ", and a longer one would take too long to try" if wanted < fullest else ""
        if window < SMALL_WINDOW:
            return Diagnosis(
                "window", "warning", text, f"Long functions will not fit; raise --window to {SMALL_WINDOW}."
            )
        return Diagnosis("window", "ok", text)

    def _prefill(self) -> Diagnosis:
        start = "1, 2, 3, 4, 5,"
        text = self._model.ask(_said("Count from 1 to 9, with commas.", 24, prefill=start)).text.strip()
        if text.startswith("6"):
            return Diagnosis("prefill", "ok", "the model continues a reply that the bot has begun")
        advice = "Small models do better with a chat template that continues an assistant message, as llama.cpp's does."
        return Diagnosis("prefill", "warning", "a reply that the bot has begun is not continued", advice)

    def _diffs(self) -> Diagnosis:
        source = parse("greeting.py", _SAMPLE)
        target, task = (
            Target.of(source, source.symbols["greet"]),
            Task("", source.path, 1, "greet", "Say Hi, not Hello."),
        )
        request = edit_request(self._model, task, target, Style(diff=True), [])
        reply = self._model.ask(request, lambda text: text.count("```") > 1 or len(text) > 600)
        for block in code_blocks(reply.text):
            try:
                if (hunks := read_hunks(block, source)) and re.search(r"\bHi\b", apply_hunks(hunks, target)):
                    return Diagnosis("diffs", "ok", "a one-line diff applied")
            except Rejected:
                continue
        if not self._model.profile.asks_for_diffs:
            return Diagnosis("diffs", "ok", "none that applies; the bot asks this model for whole functions")
        return Diagnosis(
            "diffs", "warning", "a one-line change gave no diff that applies", "Set edit_format to function."
        )

    def _optional(self, request: Request) -> Reply | str:
        """The reply, or the server's reason for refusing the request."""
        try:
            return self._model.ask(request)
        except StreamError as error:
            return one_line(str(error), 120)

    def _json(self) -> Diagnosis:
        """The prompt does not mention the schema, so only a server that enforces it can pass."""
        schema = object_schema(hue={"enum": ["ochre", "teal"]})
        try:
            if isinstance(reply := self._optional(_said("Name a colour.", 30, schema=schema)), str):
                raise Rejected(reply)
            check_schema(json.loads(reply.text), schema)
        except (ValueError, Rejected):
            advice = "Name the function in each request, or use a server that enforces JSON schemas, such as Ollama."
            return Diagnosis("json", "warning", "replies are not held to a schema", advice)
        return Diagnosis("json", "ok", "replies are held to a schema")

    def _tools(self) -> Diagnosis:
        tool = next(tool for tool in TOOLS if tool.name == "find_definition")
        reply = self._optional(_said("Where is parse_date defined? Use the tool.", 60, tools=[tool.declaration()]))
        try:
            if isinstance(reply, str):
                raise Rejected(reply)
            if read_call(reply, {tool.name: tool.parameters}).arguments["name"] != "parse_date":
                raise Rejected("the call had a made-up argument")
        except Rejected as error:
            return Diagnosis("tools", "ok", f"no native calls ({error}); the bot asks for JSON instead")
        if reply.tool_calls:
            return Diagnosis("tools", "ok", "native calls work")
        return Diagnosis("tools", "ok", "calls come as JSON in the text, which the bot reads")
