"""Python's own parser, for what tree-sitter does not check."""

import ast
import symtable
import warnings
from contextlib import suppress

from bot.languages.python.downgrade import downgraded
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


def readable_text(text: str) -> str:
    """The text, in a form that this Python can parse if it is written for a newer one."""
    return downgraded(text) if compile_error(text) else text


def python_tree(text: str) -> ast.Module | None:
    """Only for reading names and imports, since newer syntax comes in another form."""
    for form in (str, downgraded):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
            return ast.parse(form(text))
    return None


def local_names(function: str) -> set[str]:
    """The parameters and local variables of a function, given its code."""
    with suppress(SyntaxError, ValueError, IndexError):
        scope = symtable.symtable(
            f"if 1:\n{function}" if function[0].isspace() else function, "edit", "exec"
        ).get_children()[-1]
        return {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_local()}
    return set()
