"""Reads whatever came, whatever was asked, and returns the file's new text if some reading of it is in scope."""

import re
from collections.abc import Iterator
from functools import lru_cache

from bot.core.errors import Rejected, Unreadable
from bot.core.task import Task
from bot.core.text import indentation, split
from bot.edit.blocks import code_blocks
from bot.edit.hunks import apply_hunks, read_hunks
from bot.edit.imports import with_obvious_imports, without_orphaned_imports
from bot.edit.orders import with_ordered_exception
from bot.edit.plain import plain_readings, plain_text
from bot.edit.preserve import preserve
from bot.edit.scope import check_scope
from bot.edit.snippet import place_snippet, with_doc_comment
from bot.index.target import Target
from bot.languages.registry import parse

MAX_BLOCKS = 8
MAX_DEPTH = 100  # levels of a syntax tree; checkers that recurse fail not far beyond


def read_edit(reply: str, target: Target, task: Task, prefill: str = "") -> str:
    """Raises `Rejected`, with the reason of the first reading that got as far as the scope rules."""
    errors: list[Rejected] = []
    for code, may_be_body in _readings(reply.replace("\r\n", "\n"), prefill, target):
        try:
            return checked(_new_text(code, target, task, may_be_body), target, task)
        except Rejected as error:
            errors.append(error)
    errors.sort(key=lambda error: isinstance(error, Unreadable))
    raise errors[0] if errors else Unreadable("the reply holds no edit" if reply.strip() else "the reply is empty")


def _readings(reply: str, prefill: str, target: Target) -> Iterator[tuple[str, bool]]:
    """Pieces of code, the likeliest first, and whether each could be a bare body."""
    if not target.source.language:
        yield from ((text, False) for text in plain_readings(reply, prefill, target))
        return
    continued = continuation(reply, prefill)
    if continued:
        yield from ((block, False) for block in code_blocks(continued)[:1])
    definition = _definition(reply, target)
    blocks = code_blocks(reply)[:MAX_BLOCKS]
    if len(blocks) > 1 and all(re.search(r"(?m)^(?:@@|<{5})", block) for block in blocks[:2]):
        yield "".join(block for block in blocks if re.search(r"(?m)^(?:@@|<{5})", block)), False
    for index, block in enumerate(blocks):
        if target.symbol or index == 0:
            yield block, index == 0 and not definition and not continued
    if definition and not re.search(r"(?m)^(?:@@|<{5})", reply):
        yield "\n".join(blocks[:-1]), False  # imports or helpers in a block of their own
        yield _indented_block(reply[definition.start() :]), False  # code amid prose, without fences


def _definition(reply: str, target: Target) -> re.Match[str] | None:
    name = re.escape(target.symbol.name) if target.symbol else "\0"
    return re.search(rf"(?m)^[ \t]*(?:\w+ )*(?:def|function|func|fn|class) {name}\b", reply)


def continuation(reply: str, prefill: str) -> str | None:
    """The prefill with the reply, if the reply goes on from it rather than starting afresh."""
    if not prefill or not reply.strip() or reply.lstrip().startswith(("```", "~~~", "--- ", "@@")):
        return None
    first = next((line.strip() for line in split(prefill)[1:]), "\0")
    if reply.lstrip().startswith(first):
        return None
    if prefill.endswith("("):
        # Some vocabularies have `(self` as one token, and their models take a lone bracket for a padded one.
        return prefill + re.sub(r"\A +(\S.*?)(?: +(\)[^()\n]*))?(?=\n|\Z)", r"\1\2", reply)
    if "\n" not in prefill or re.match(r"[ \t]*(?:\n|#|//)", reply):
        return prefill + reply
    return f"{prefill}\n{reply}" if reply[0] in " \t" else None


def _indented_block(text: str) -> str:
    first, *rest = split(text + "\n")
    lines = [first]
    for line in rest:
        if line.strip() and len(indentation(line)) <= len(indentation(first)) and line.strip()[0] not in ")}":
            break
        lines.append(line)
    return "".join(lines)


def _new_text(code: str, target: Target, task: Task, may_be_body: bool) -> str:
    if not target.source.language:
        return plain_text(code, target)
    if (depth := parse(target.source.path, code).depth) > MAX_DEPTH and depth > target.source.depth + 10:
        raise Rejected("the reply is nested too deeply")
    hunks = read_hunks(code, target.source)
    if not hunks:
        text = place_snippet(code, target, may_be_body=may_be_body)
        return with_doc_comment(code, text, target, task) if task.scope.docs else text
    if any(sign != "+" and line.strip() for hunk in hunks for sign, line in hunk):
        return apply_hunks(hunks, target)
    added = "".join(line for hunk in hunks for _, line in hunk)  # bare insertions say what, but not where
    return place_snippet(added, target, may_be_body=True)


@lru_cache(maxsize=2)  # a reply is read while it comes, and again at its end
def checked(text: str, target: Target, task: Task) -> str:
    """A file's new text, with small slips mended. Raises `Rejected` if it does not parse or is out of scope."""
    old = target.source
    new = parse(old.path, preserve(with_ordered_exception(old.text, text, task), target, task))
    if error := new.syntax_error(old):
        raise Unreadable(f"the edit does not parse: {error}")
    new = parse(old.path, with_obvious_imports(old, new))
    new = parse(old.path, without_orphaned_imports(old, new))
    if "\0" in new.text or new.text.count("\ufffd") > old.text.count("\ufffd"):
        raise Unreadable("the edit holds characters that are not text")
    check_scope(target, new, task)
    return new.text


def is_complete(reply: str, target: Target, task: Task, prefill: str) -> bool:
    """Whether a reply that is still coming has just finished its edit, so that the rest is not worth the wait."""
    if not target.symbol or target.symbol.kind != "function":
        return False
    finished, _, current = reply.rpartition("\n")
    definition = _definition(finished, target)  # a model may write a method without its class's indentation
    depth = len(indentation(definition[0] if definition else target.source.lines[target.symbol.line]))
    past_the_end = current.strip() and len(indentation(current)) <= depth and current.strip()[0] not in ")]}#"
    if not past_the_end or not finished.strip() or re.search(r"(?m)^(?:@@|<{5}|\+)", finished):
        return False
    try:
        read_edit(finished + "\n", target, task, prefill)
    except Unreadable:
        return False
    except Rejected:  # a helper may yet follow, but not past the fence
        return current.strip() == "```" and continuation(reply, prefill) is not None
    # Where a missing name would go unnoticed, helpers may follow up to the fence.
    if not target.source.language or not target.source.language.resolves_names:
        return current.strip() == "```"
    return continuation(reply, prefill) is not None or f"def {target.symbol.name}(" in finished
