"""Makes new code sit in a file as its own code does: indentation and blank lines."""

from bot.core.text import Splice, indentation
from bot.languages.layout import indent_steps, indent_unit
from bot.languages.source import Source, rows


def reindented(snippet: Source, start: int, end: int, indent: str, home: Source) -> list[str]:
    """Some lines of a snippet, moved to `indent` and given the tabs or spaces of `home`."""
    lines = snippet.lines[start:end]
    base = indentation(next((line for line in lines if line.strip()), ""))
    theirs, ours = indent_unit(snippet), indent_unit(home)
    frozen = snippet.string_rows - {row for node in snippet.nodes("docstring") for row in rows(node)}
    known = set(home.lines)
    # Aligned continuation lines, or a file that uses both widths, leave the width as it came.
    is_regular = all(
        not indentation(line).removeprefix(base).replace(theirs, "")
        for row, line in enumerate(lines, start)
        if line.strip() and row not in frozen
    )
    rescales = theirs.startswith(" ") and ours.startswith(" ") and is_regular and theirs not in indent_steps(home)
    result = []
    for row, line in enumerate(lines, start):
        if row in frozen or not line.strip():
            result.append(line if row in frozen or line in known else "\n")
            continue
        if base != indent:
            line = indent + (line.removeprefix(base) if line.startswith(base) else line.lstrip(" \t"))
        depth = indentation(line).removeprefix(indent)
        if ours == "\t" and line not in known:
            unit = theirs if theirs.startswith(" ") else "    "
            line = indent + depth.replace(unit, "\t") + line.lstrip(" \t")
        elif ours and "\t" in depth and line not in known:
            line = indent + depth.replace("\t", ours) + line.lstrip(" \t")
        elif rescales:
            line = indent + depth.replace(theirs, ours) + line.lstrip(" \t")
        result.append(line)
    return result


def insertion(source: Source, row: int, blocks: list[list[str]], *, top_level: bool) -> Splice:
    """Blocks of new code at a line, with the blank lines that set them apart."""
    gap = 2 if top_level and source.language and not source.language.braces else 1
    above = next((n for n, line in enumerate(reversed(source.lines[:row])) if line.strip()), gap)
    below = next((n for n, line in enumerate(source.lines[row:]) if line.strip()), gap)
    opens = row == 0 or source.lines[row - 1].rstrip().endswith("{")
    closes = row < len(source.lines) and source.lines[row].strip() in ("}", "};", "end")
    lines = ["\n"] * (0 if opens else gap - above)
    for index, block in enumerate(blocks):
        lines += ["\n"] * (gap if index else 0) + block
    return Splice(row, row, lines + ["\n"] * (0 if closes else gap - below))
