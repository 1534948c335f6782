"""Blanks functions of some folders in memory, and checks that the original as a reply restores the file.

It runs no tests, so it takes any source code, and thousands of functions.

    python -m bench.blanks.edits ~/spare/toolz ~/spare/ufo/src
"""

import random
import sys
from pathlib import Path

import click

from bench.blanks.functions import Function, functions_in
from bot.core.errors import Rejected
from bot.core.paths import is_test_file
from bot.core.text import decode, encode, split
from bot.edit.reply import is_complete, read_edit
from bot.index.locate import locate
from bot.languages.registry import language_of, parse
from bot.sources.comments import tasks_in
from bot.verify.probe import sabotaged


def fault(function: Function) -> str:
    path, blanked = function.source.path, function.file_with(function.blank())
    text, reply = decode(blanked), decode(function.reply(function.original).encode())
    task = next((task for task in tasks_in(path, text) if task.line == function.body.start + 1), None)
    target = task and locate(path, text, task.id)
    if not task or not target or not target.symbol or target.symbol.name != function.name:
        return "the task is missed, or has another target"
    lines = split(reply)
    starts = ("".join(lines[:count]).rstrip("\n") for count in range(1, len(lines)))
    received = next((start for start in starts if is_complete(start, target, task, "")), reply)
    try:
        restored = parse(path, read_edit(received, target, task))
    except Rejected as rejection:
        return str(rejection)
    if encode(restored.text, blanked) != function.source.data:
        return "the file differs"
    probed = sabotaged(restored, [target.symbol.key])
    return "" if probed and not parse(path, probed).syntax_error(restored) else "the probe does not parse"


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--functions", "count", default=200, show_default=True, help="Most in each folder.")
def main(folders: tuple[Path, ...], count: int) -> None:
    total = 0
    for folder in folders:
        paths = sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())
        paths = [path for path in paths if language_of(path) and not is_test_file(path)]
        functions = [function for path in paths for function in functions_in(folder, path)]
        chosen = random.Random(0).sample(functions, min(count, len(functions)))
        faults = [f"{function.id}: {found}" for function in chosen if (found := fault(function))]
        click.echo("\n".join([f"{folder}: {len(chosen) - len(faults)}/{len(chosen)} restored", *faults]))
        total += len(faults)
    sys.exit(bool(total))


if __name__ == "__main__":
    main()
