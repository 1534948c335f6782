"""The sabotage probe: make a function throw. Tests that then fail are tests that run it."""

from collections.abc import Sequence

from bot.core.text import indentation
from bot.languages.layout import indent_unit
from bot.languages.source import Source, Symbol


def sabotaged(source: Source, keys: Sequence[str], *, armed: bool = True) -> str | None:
    """The file with a probe in each function, or None if there is none to put it in.

    An unarmed probe does nothing. If tests fail on that too, they object to the text, as a linter does.
    """
    language = source.language
    symbols = [source.symbols[key] for key in keys if key in source.symbols and source.symbols[key].body]
    if not language or not language.probe or not symbols:
        return None
    probe = language.probe.replace("ARMED", str(int(armed)))
    data = source.data
    for start, end, text in sorted((_injection(source, symbol, probe) for symbol in symbols), reverse=True):
        data = data[:start] + text.encode() + data[end:]
    return data.decode() if data != source.data else None


def _injection(source: Source, symbol: Symbol, probe: str) -> tuple[int, int, str]:
    assert source.language and symbol.body
    at = source.header_end(symbol, docstring=True)
    if source.language.braces:
        if source.header(symbol).endswith("{"):
            first = [node for node in symbol.body.named_children if node.type in source.language.probe_after]
            at = first[0].end_byte if first else at
            return at, at, f" {probe}"
        if not source.language.expression_probe:
            return at, at, ""
        wrapped = source.language.expression_probe.replace("PROBE", probe).replace("BODY", source.text_of(symbol.body))
        return symbol.body.start_byte, symbol.body.end_byte, wrapped
    row = symbol.body.start_point.row
    if symbol.body.named_child_count and row > symbol.line + source.header(symbol).count("\n"):
        return at, at, f"\n{indentation(source.lines[row])}{probe}"
    # The body is empty, or on the line of the header.
    indent = indentation(source.lines[symbol.line]) + (indent_unit(source) or "    ")
    at = source.header_end(symbol)
    return at, max(at, symbol.body.start_byte), f"\n{indent}{probe}\n{indent}"
