"""Answers a question. Nothing here has a way to change a file, the index or a branch."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace

from bot.core.outcome import Outcome, Usage
from bot.core.task import Place, Task
from bot.core.text import listing
from bot.index.ranking import leaders, ranked
from bot.model.client import ENDINGS
from bot.model.server import Message, Request
from bot.sources.requests.citations import FILE, false_citations
from bot.sources.requests.facts import exact_answer
from bot.sources.requests.finder import Finder
from bot.sources.requests.grounding import ground, no_such_file, require_known, within
from bot.sources.requests.tools import MAX_LINES, Excerpt

ANSWER_TOKENS = 160
MAX_EXCERPTS = 3
_WHERE = re.compile(
    r"(?i)\W*(?:where\b|wh(?:ich|at) (?:function|method|class|file)\b)|.*(?:どこ|はどれ|どの(?:関数|メソッド))"
)
_ABOUT_PROJECT = re.compile(
    r"(?i)(?:what (?:is|does)|explain|describe|summari[sz]e) th\w+ (?:project|repo\w*|library)(?: (?:do|for|about))?\W*"
    r"|この(?:プロジェクト|リポジトリ)(?:は何|について).*"
)
OPINION = "The names and lines above were checked. The rest is the model's opinion."


class Answerer:
    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._index = finder.index
        self._adviser = finder.adviser

    def answer(self, task: Task, places: Sequence[Place]) -> Outcome:
        started, self._adviser.usage = time.monotonic(), Usage()
        text, subject = self._answer(task.text, places)
        if subject and not task.path:
            found = subject.definition
            line, symbol = (found.line, found.qualified) if found else (subject.first, None)
            task = replace(task, path=subject.source.path, line=line, symbol=symbol)
        return Outcome(task, "answered", answer=text, usage=self._adviser.usage, seconds=time.monotonic() - started)

    def _answer(self, question: str, places: Sequence[Place]) -> tuple[str, Excerpt | None]:
        index = self._index
        grounded = ground(question, index)
        if absent := grounded.absent + [p.path for p in places if p.line and p.path not in index.blobs]:
            raise no_such_file(absent[0], index)
        if not any(place.line for place in places):
            require_known(grounded, index)
        where = grounded.places or places
        mentions = [mention for mention in grounded.mentions if mention.is_code] or grounded.mentions
        named = [d for m in mentions for d in within(m.definitions, where) or within(m.definitions, ())]
        pointed = [self._around(place) for place in where if place.line]
        paths = [place.path for place in where if place.path in index.blobs]
        about = named or [e.definition for e in pointed if e.definition and "file" not in question.lower()]
        if (about or paths) and (exact := exact_answer(question, index, about, paths)):
            return exact, Excerpt.of(index, about[0]) if about else self._start_of(paths[0])
        excerpts = [*pointed, *(Excerpt.of(index, definition) for definition in named)]
        excerpts = list(dict.fromkeys(excerpts))[:MAX_EXCERPTS] or self._search(question, where, paths)
        first = excerpts[0].definition
        if first and not named and not pointed and _WHERE.match(question):
            return f"The closest match is {first.label}:\n{first.signature}\n{first.summary}".strip(), excerpts[0]
        return self._from_model(question, excerpts), excerpts[0]

    def _around(self, place: Place) -> Excerpt:
        assert place.line
        if (holder := self._index.at(place.path, place.line)) and (place.last_line or 0) <= holder.last:
            return Excerpt.of(self._index, holder)
        source = self._index.source(place.path)
        return Excerpt(source, max(1, place.line - 5), min(len(source.lines), (place.last_line or place.line) + 20))

    def _start_of(self, path: str) -> Excerpt:
        source = self._index.source(path)
        return Excerpt(source, 1, len(source.lines))

    def _search(self, question: str, where: Sequence[Place], paths: list[str]) -> list[Excerpt]:
        finder = self._finder
        readmes = [path for path in self._index.blobs if path.lower().partition(".")[0] == "readme"]
        if readmes and not where and _ABOUT_PROJECT.fullmatch(question):
            return [self._start_of(readmes[0])]
        hits = ranked(FILE.sub("", question), finder.candidates(where))
        if paths and not hits:
            return [self._start_of(path) for path in paths[:MAX_EXCERPTS]]
        is_open = not where and not finder.remembered(question, where) and len(leaders(hits)) != 1
        if is_open and not finder.model_is_small and (read := [r.read for r in finder.explore(question) if r.read]):
            return read[::-1][:MAX_EXCERPTS]
        return [Excerpt.of(self._index, definition) for definition in finder.find(question, where)]

    def _from_model(self, question: str, excerpts: list[Excerpt]) -> str:
        """An answer that names code which does not exist is asked for again, and then withheld."""
        messages: tuple[Message, ...] = (Message("user", self._prompt(question, excerpts)),)
        sources = "Source: " + ", ".join(excerpt.cite for excerpt in excerpts)
        for _ in range(2):
            reply = self._adviser.ask(Request(messages, ANSWER_TOKENS))
            text = reply.text.strip()
            if not text and reply.ending != "stop":
                return f"No answer came: {ENDINGS[reply.ending]}. Here is the code.\n{excerpts[0].code()}{sources}"
            if reply.ending != "stop":  # only whole sentences are kept
                text = re.sub(r"(?s)(.*[.。](?=\s)).*", r"\1", text)
            invented = false_citations(text, question, excerpts, self._index)
            if text and not invented:
                return f"{text}\n{sources}\n{OPINION}"
            problem = f"named {listing(invented)}, which the code does not have" if text else "was empty"
            messages = (messages[0], Message("assistant", text), Message("user", f"That answer {problem}. Try again."))
        return f"The model's answer {problem}, so here is the code itself.\n{excerpts[0].code()}{sources}"

    def _prompt(self, question: str, excerpts: list[Excerpt]) -> str:
        model = self._adviser.model
        for most in (2 * MAX_LINES, MAX_LINES, MAX_LINES // 2, MAX_LINES // 8):
            code = "".join(f"{e.source.path}:\n```\n{e.code(most // len(excerpts))}```\n\n" for e in excerpts)
            prompt = f"{code}Answer from this code, in one or two sentences.\nQuestion: {question}"
            if model.server.count(prompt) < model.capacity.window - 3 * ANSWER_TOKENS:
                break
        return prompt
