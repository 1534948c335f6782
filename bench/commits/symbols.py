"""Finding and replacing Python functions, independently of the bot's own parser."""

import ast
import textwrap

Function = ast.FunctionDef | ast.AsyncFunctionDef


def functions(source: str) -> dict[str, Function]:
    """Top-level functions and methods, by `name` or `Class.name`."""
    found: dict[str, Function] = {}
    for node in ast.parse(source).body:
        if isinstance(node, Function):
            found[node.name] = node
        elif isinstance(node, ast.ClassDef):
            found |= {f"{node.name}.{item.name}": item for item in node.body if isinstance(item, Function)}
    return found


def function_text(source: str, symbol: str) -> str:
    """The function from its `def` line on, dedented."""
    node = functions(source)[symbol]
    return textwrap.dedent("".join(source.splitlines(keepends=True)[node.lineno - 1 : node.end_lineno]))


def replace_function(source: str, symbol: str, text: str) -> str:
    node = functions(source)[symbol]
    lines = source.splitlines(keepends=True)
    lines[node.lineno - 1 : node.end_lineno] = [textwrap.indent(text.rstrip() + "\n", " " * node.col_offset)]
    return "".join(lines)
