"""Whether a file parses."""

import ast
import warnings

from bot.syntax.languages import PYTHON
from bot.syntax.source import Source


def syntax_error(source: Source, original: Source | None = None) -> str | None:
    """Describes the first error. What the parser could not read in `original` either is not held against it."""
    # tree-sitter accepts wrong indentation and empty bodies, so Python's own compiler judges where it can:
    # it cannot when the project uses syntax that is newer than this interpreter.
    if source.language is PYTHON and not (original and _is_newer_python(original)):
        error = _compile_error(source.text)
        return f"{error.msg} on line {error.lineno}" if error else None
    errors = _error_rows(source)
    if len(errors) > (len(_error_rows(original)) if original else 0):
        return f"syntax error on line {errors[0] + 1}"
    return None


def _is_newer_python(source: Source) -> bool:
    error = _compile_error(source.text)
    return error is not None and not isinstance(error, IndentationError) and not _error_rows(source)


def _compile_error(text: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "edit", "exec", dont_inherit=True)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return SyntaxError("a null byte, or too deep nesting", ("edit", 1, 1, ""))
    return None


def python_tree(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _error_rows(source: Source) -> list[int]:
    found = []
    stack = [source.root] if source.root else []
    while stack:
        node = stack.pop()
        broken = [child for child in node.children if child.has_error]
        if node.is_error or (node.has_error and not broken):
            found.append(node.start_point.row)
        else:
            stack += broken
    return sorted(found)
