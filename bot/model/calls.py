"""Reads a tool call from `tool_calls` or from JSON in the reply's text, and checks it against the tools."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.core.errors import Rejected
from bot.core.text import listing
from bot.model.client import Reply
from bot.model.structured import Schema, check_schema, objects_in

_MADE_UP = re.compile(r"(?im)<tool_(?:response|result|output)>|^\W*(?:observation|(?:tool )?(?:result|output))\W*:")


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{name}={value!r}' for name, value in self.arguments.items())})"


def read_call(reply: Reply, schemas: Mapping[str, Schema]) -> ToolCall:
    """`schemas` has the parameters of each tool on offer. Raises `Rejected`, in words meant for the model."""
    written = [_joined(reply.tool_calls)] if reply.tool_calls else objects_in(reply.text)
    if _MADE_UP.search(reply.text) or any(entry.keys() & {"result", "output", "response"} for entry in written):
        raise Rejected("the reply makes up a tool's result; only call the tool")
    calls = [entry["function"] if isinstance(entry.get("function"), dict) else entry for entry in written]
    call = next((entry for entry in calls if isinstance(entry.get("name"), str)), None)
    if not call:
        raise Rejected("the reply holds no tool call")
    name, arguments = call["name"], call.get("arguments", call.get("parameters", {}))
    if name not in schemas:
        raise Rejected(f"there is no tool `{name}` now; there are {listing(list(schemas), 6)}")
    if isinstance(arguments, str):
        arguments = next(iter(objects_in(arguments)), None)
    if not isinstance(arguments, dict):
        raise Rejected("the arguments are not a JSON object")
    if "properties" in arguments or any(isinstance(value, dict) and "type" in value for value in arguments.values()):
        raise Rejected("the arguments repeat the tool's schema; give values instead")
    forms = schemas[name]["properties"]
    if invented := [key for key in arguments if key not in forms]:
        raise Rejected(f"`{name}` has no parameter `{invented[0]}`; it has {listing(list(forms))}")
    arguments = {
        key: _as_number(value) if forms[key]["type"] == "integer" else value for key, value in arguments.items()
    }
    check_schema(arguments, schemas[name])
    return ToolCall(name, arguments)


def _as_number(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.isdecimal() else value


def _joined(deltas: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The first call. Ollama sends it whole; OpenAI's API sends its arguments as pieces of text."""
    parts = [delta.get("function") or {} for delta in deltas if delta.get("index") == deltas[0].get("index")]
    if isinstance(parts[0].get("arguments"), dict):
        return dict(parts[0])
    name = next((part["name"] for part in parts if part.get("name")), None)
    return {"name": name, "arguments": "".join(str(part.get("arguments") or "") for part in parts)}
