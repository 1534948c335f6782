"""Python's own parser, for what tree-sitter does not check."""

import ast
import warnings

from bot.languages.source import Source, error_rows


def is_newer_python(source: Source) -> bool:
    error = compile_error(source.text)
    return error is not None and not isinstance(error, IndentationError) and not error_rows(source)


def compile_error(text: str) -> SyntaxError | None:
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
