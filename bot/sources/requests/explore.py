"""The tool loop: the model picks a category, then calls one of that category's tools."""

import json
from dataclasses import dataclass

from bot.core.errors import BotError, Rejected
from bot.core.progress import Progress
from bot.core.text import listing, one_line
from bot.index.definitions import Index
from bot.model.calls import ToolCall, read_call
from bot.model.client import Reply
from bot.model.server import Message, Request, StreamError
from bot.model.structured import Adviser, object_schema
from bot.sources.requests.tools import TOOLS, Tool, ToolResult

MAX_TURNS = 12
SUMMARY_TURNS = 5
MAX_WASTED = 2  # refused or repeated calls in a row
CALL_TOKENS = 100
CATEGORIES = {"search": "look for code", "read": "read code that was found", "finish": "enough has been read"}


@dataclass(frozen=True)
class Turn:
    call: str
    result: ToolResult

    def full(self) -> str:
        return f"{self.call} gave:\n{self.result.text.rstrip()}"

    def summary(self) -> str:
        """The turn in one line. Code writes it, since a model's summary could add what no tool said."""
        found = [self.result.read.cite] if self.result.read else [hit.label for hit in self.result.hits]
        return f"{self.call} gave {listing(found) or one_line(self.result.text, 100)}"


class Explorer:
    def __init__(self, adviser: Adviser, index: Index, progress: Progress) -> None:
        self._adviser = adviser
        self._index = index
        self._progress = progress
        self._is_native = True  # until the server refuses tools, or the model answers them with prose

    def explore(self, goal: str, *, until_hit: bool = False) -> list[ToolResult]:
        """What the tools gave. Nothing that the model says about the code is kept."""
        turns: list[Turn] = []
        refusal, wasted = "", 0
        while len(turns) < MAX_TURNS and wasted < MAX_WASTED:
            try:
                story = self._story(goal, turns) + refusal
                category = self._category(story) if turns else "search"
                if category == "finish":
                    break
                tools = {tool.name: tool for tool in TOOLS if tool.category == category}
                call = self._call(story, tools)
                if any(turn.call == str(call) for turn in turns):
                    raise Rejected(f"{call} was called before")
                self._progress.status(one_line(str(call), 60))
                turns.append(Turn(str(call), self._run(tools[call.name], call)))
                refusal, wasted = "", 0
            except Rejected as error:
                refusal, wasted = f"\n\nYour last call was refused: {error}", wasted + 1
            if until_hit and turns and turns[-1].result.hits:
                break
        return [turn.result for turn in turns]

    def _run(self, tool: Tool, call: ToolCall) -> ToolResult:
        try:
            return tool.run(self._index, **call.arguments)
        except BotError as error:
            raise Rejected(f"{error}. {error.hint}") from error

    def _story(self, goal: str, turns: list[Turn]) -> str:
        """The turns so far, for the prompt. After every five, or sooner in a small window, each shrinks to a line."""
        model = self._adviser.model
        for summarised in range(max(0, len(turns) - 1) // SUMMARY_TURNS * SUMMARY_TURNS, len(turns) + 1):
            parts = [*map(Turn.summary, turns[:summarised]), *map(Turn.full, turns[summarised:])]
            story = "\n\n".join([f"Find the code that this is about: {goal}", *parts])
            if model.server.count(story) < model.capacity.window // 2:
                break
        return story

    def _category(self, story: str) -> str:
        options = "\n".join(f"{name}: {meaning}" for name, meaning in CATEGORIES.items())
        prompt = f'{story}\n\nWhat next?\n{options}\nReply in JSON, with the key "next".'
        return str(self._adviser.structured(prompt, object_schema(next={"enum": list(CATEGORIES)}), 20)["next"])

    def _call(self, story: str, tools: dict[str, Tool]) -> ToolCall:
        schemas = {name: tool.parameters for name, tool in tools.items()}
        prompt = f"{story}\n\nCall one of these tools: {', '.join(tools)}."
        if self._is_native and (reply := self._native(prompt, tools)):
            return read_call(reply, schemas)
        self._is_native = False
        manual = "\n".join(
            f"{name}: {tool.description} Arguments: "
            + json.dumps({key: form["description"] for key, form in tool.parameters["properties"].items()})
            for name, tool in tools.items()
        )
        forms = [object_schema(name={"enum": [name]}, arguments=schema) for name, schema in schemas.items()]
        message = Message("user", f'{prompt}\n{manual}\nReply in JSON, with the keys "name" and "arguments".')
        return read_call(self._adviser.ask(Request((message,), CALL_TOKENS, schema={"anyOf": forms})), schemas)

    def _native(self, prompt: str, tools: dict[str, Tool]) -> Reply | None:
        declarations = [tool.declaration() for tool in tools.values()]
        try:
            reply = self._adviser.ask(Request((Message("user", prompt),), CALL_TOKENS, tools=declarations))
        except StreamError:
            return None
        return reply if reply.tool_calls or "{" in reply.text else None
