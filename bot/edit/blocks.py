"""Finds the code in a reply: inside fences, prose or a tool call printed as text."""

import json
import re
from collections.abc import Iterator

from bot.core.text import indentation, split

_OPENER = re.compile(r"(?:[^`\n]*:)?[ \t]*(`{3,}|~{3,})[^`\n]*\n")


def code_blocks(reply: str, levels: int = 3) -> list[str]:
    """The fenced blocks of a reply, after the text before the first of them: that may be code too."""
    lines = split(reply if reply.endswith("\n") else reply + "\n")
    blocks = []
    index = 0
    while index < len(lines) and not (_OPENER.fullmatch(lines[index]) and _is_outside_strings(lines[:index])):
        index += 1
    unfenced = "".join(lines[:index])
    while index < len(lines):
        if opener := _OPENER.fullmatch(lines[index]):
            block, index = _read_block(lines, index, opener[1])
            blocks += code_blocks(block, levels - 1) if levels and _OPENER.match(block) else [block]
        index += 1
    found = [part for block in [*blocks, unfenced] for part in tool_arguments(block) or [block]]
    return [block for block in found if block.strip()]


def _read_block(lines: list[str], opening: int, fence: str) -> tuple[str, int]:
    """Reads up to the closing fence. One inside a string, or indented as part of the code, does not count."""
    depth = len(indentation(lines[opening]))
    for index in range(opening + 1, len(lines)):
        line, inner = lines[index].rstrip(), lines[opening + 1 : index]
        rest = line.rstrip(fence[0])
        if not line.endswith(fence) or not _is_outside_strings([*inner, rest]):
            continue
        is_last = not any(fence in later for later in lines[index + 1 :])
        if not rest.strip() and (len(rest) <= depth or is_last):
            return "".join(inner), index
        if is_last and not re.search(r"#|//", rest):
            return "".join([*inner, rest, "\n"]), index
    return re.sub(rf"(?m)^{fence}\s*\Z", "", "".join(lines[opening + 1 :])), len(lines)


def _is_outside_strings(lines: list[str]) -> bool:
    text = "".join(lines)
    if re.search(r"(?m)^@@", text):  # a hunk may begin or end in the middle of a string
        return True
    return not re.search(r"\"\"\"|'''", re.sub(r"(?s)(\"\"\"|''').*?\1|\"'''\"|'\"\"\"'", "", text))


def tool_arguments(block: str) -> list[str]:
    """The long strings in a block that is JSON, longest first."""
    text = re.sub(r"</?tool_call>", "", block).strip()
    if not re.match(r'\[?\s*\{\s*"', text):
        return []
    try:
        strings = sorted((s for s in _strings(json.loads(text, strict=False)) if "\n" in s), key=len, reverse=True)
    except (ValueError, RecursionError):
        return []
    return [code for string in strings for code in code_blocks(string)]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
