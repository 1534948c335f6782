"""Replies that code can act on: JSON that fits a schema, however the model chose to write it."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import json_repair

from bot.core.errors import Rejected
from bot.core.outcome import Usage
from bot.core.text import one_line
from bot.model.client import Model, Reply
from bot.model.server import Message, Request, StreamError

Schema = Mapping[str, Any]


def object_schema(**properties: Schema) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def check_schema(value: Any, schema: Schema) -> None:
    import jsonschema  # slow to import

    if error := jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(schema).iter_errors(value)):
        raise Rejected(one_line(error.message, 300))


def objects_in(text: str) -> list[dict[str, Any]]:
    """The JSON objects amid prose or fences, with slips such as single quotes mended."""
    try:
        found = json_repair.loads(text[text.index("{") :])
    except (ValueError, RecursionError):
        return []
    return [value for value in (found if isinstance(found, list) else [found]) if isinstance(value, dict)]


class Adviser:
    """The model in its role for plans and questions. It keeps count of what it costs."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.usage = Usage()
        self._takes_schema = True

    def ask(self, request: Request, is_complete: Callable[[str], bool] = lambda _: False) -> Reply:
        try:
            reply = self.model.ask(request if self._takes_schema else replace(request, schema=None), is_complete)
        except StreamError:
            if not (request.schema and self._takes_schema):
                raise
            self._takes_schema = False
            return self.ask(request, is_complete)
        self.usage += reply.usage
        return reply

    def structured(self, prompt: str, schema: Schema, max_tokens: int) -> dict[str, Any]:
        """Constrains, validates, asks once more with the error, then reads leniently. Raises `Rejected`."""
        messages: tuple[Message, ...] = (Message("user", prompt),)
        replies = []
        for _ in range(2):
            replies.append(self.ask(Request(messages, max_tokens, schema=schema)).text)
            try:
                value: dict[str, Any] = json.loads(replies[-1])
                check_schema(value, schema)
                return value
            except (ValueError, RecursionError, Rejected) as error:
                problem = str(error) if isinstance(error, Rejected) else "it is not JSON"
            correction = f"That reply is wrong: {problem}. Reply with the JSON object only."
            messages += (Message("assistant", replies[-1]), Message("user", correction))
        for reply in reversed(replies):
            for value in [*objects_in(reply), _from_prose(reply, schema)]:
                wanted = {name: value[name] for name in schema["properties"] if name in value}
                try:
                    check_schema(wanted, schema)
                    return wanted
                except Rejected:
                    continue
        raise Rejected(problem)


def _from_prose(text: str, schema: Schema) -> dict[str, Any]:
    """For each property with a fixed set of values, the only one of them that the text has."""
    found = {}
    for name, form in schema["properties"].items():
        said = [v for v in form.get("enum", ()) if re.search(rf"(?<![\w./]){re.escape(v)}(?!\w|\.\w)", text)]
        if len(said) == 1:
            found[name] = said[0]
    return found
