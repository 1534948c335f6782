"""GitHub's published descriptions of its API and events. `.ci/run` fetches them; without them nothing is checked."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

FOLDER = Path(__file__).parent.parent / ".tools_cache/octokit"
AVAILABLE = FOLDER.is_dir()
_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "null": None}


@cache
def description(package):
    return json.loads((FOLDER / package / "api.github.com.json").read_bytes(), object_hook=_with_null_type)


def _with_null_type(schema):
    """OpenAPI 3.0 has `nullable` where JSON Schema has a type."""
    return {"anyOf": [schema, {"type": "null"}]} if schema.get("nullable") is True else schema


def _resolved(document, node):
    if "$ref" not in node:
        return node
    _, section, name = node["$ref"].rsplit("/", 2)
    return _resolved(document, document["components"][section][name])


def _validate(document, schema, value):
    Draft202012Validator(schema | {"components": document["components"]}).validate(value)


def _filled(document, schema, given=...):
    """`given`, with a blank for everything else that the schema requires. A field that it lacks is an error."""
    schema = _resolved(document, schema)
    if given is None:
        return None
    if options := schema.get("anyOf") or schema.get("oneOf"):
        options = [_resolved(document, option) for option in options]
        return _filled(document, next(option for option in options if option.get("type") != "null"), given)
    if "allOf" in schema:
        parts = [_resolved(document, part) for part in schema["allOf"]]
        required = [name for part in parts for name in part.get("required", [])]
        fields = {name: field for part in reversed(parts) for name, field in part.get("properties", {}).items()}
        schema = {"type": "object", "required": required, "properties": fields}
    kind = schema.get("type", "object")
    kind = kind if isinstance(kind, str) else kind[0]
    if kind == "object":
        given = {} if given is ... else given
        names = {*schema.get("required", []), *given}
        return {name: _filled(document, schema["properties"][name], given.get(name, ...)) for name in names}
    if given is ...:
        return schema["enum"][0] if "enum" in schema else "x" * schema.get("minLength", 0) or _BLANKS[kind]
    return [_filled(document, schema["items"], item) for item in given] if kind == "array" else given


def _completed(document, holder, value):
    schema = _resolved(document, holder)["content"]["application/json"]["schema"]
    value = _filled(document, schema, value)
    _validate(document, schema, value)
    return value


def event_payload(event, payload):
    """A whole, valid payload with the given fields. `schedule` is no webhook, and so has no schema."""
    if not AVAILABLE or event == "schedule":
        return payload
    document = description("openapi-webhooks")
    name = "-".join(filter(None, (event, payload.get("action")))).replace("_", "-")
    return _completed(document, document["webhooks"][name]["post"]["requestBody"], payload)


def checked_exchange(method, path, query, body, status, answer):
    """Checks a request, and returns a whole, valid answer with the given fields."""
    if not AVAILABLE:
        return answer
    document = description("openapi")
    templates = [template for template in document["paths"] if re.fullmatch(re.sub("{.*?}", "[^/]+", template), path)]
    operation = document["paths"][min(templates, key=lambda template: template.count("{"))][method.lower()]
    parameters = [_resolved(document, parameter) for parameter in operation.get("parameters", [])]
    schemas = {parameter["name"]: parameter["schema"] for parameter in parameters if parameter["in"] == "query"}
    for name, value in query.items():
        _validate(document, schemas[name], int(value) if value.isdecimal() else value)
    if body is not None or "requestBody" in operation:
        assert _completed(document, operation["requestBody"], body) == body
    return _completed(document, operation["responses"][str(status)], answer) if status < 300 else answer
