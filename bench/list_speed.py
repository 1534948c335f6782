"""Times `bot list` against `git grep` for the same markers, in a large generated repository.

python -m bench.list_speed /tmp/large
"""

import json
import random
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import click
import psutil

from bench.commits.repository import git, write_files
from bot.index.markers import ANY_GREP

MAX_MEGABYTES = 200
MEDIAN_BYTES = 3500
WORDS = "order total price item user cart stock line batch queue event token route cache field value index count"
MARKERS = ("TODO: {}", "TODO(bot): {}", "FIXME {}", "todo {}")
# By suffix: how a file begins, a function in it, and a comment.
TEMPLATES = {
    "py": (
        "import os\n\n\n",
        'def {name}({a}s, limit=None):\n    """{prose}."""\n    {remark}\n    found = []\n    for entry in {a}s:\n'
        '        if entry.{b} > limit:\n            found.append(os.path.join("{b}", entry.{a}))\n'
        "    return sorted(found)\n\n\n",
        "# {}",
    ),
    "ts": (
        'import {{ join }} from "node:path";\n\n',
        "/** {prose}. */\nexport function {name}({a}s: Entry[], limit = 0): string[] {{\n  {remark}\n"
        "  const found = {a}s.filter((entry) => entry.{b} > limit);\n"
        '  return found.map((entry) => join("{b}", entry.{a})).sort();\n}}\n\n',
        "// {}",
    ),
    "go": (
        'package shop\n\nimport "path"\n\n',
        "// {prose}.\nfunc {name}({a}s []Entry, limit int) (found []string) {{\n\t{remark}\n"
        "\tfor _, entry := range {a}s {{\n\t\tif entry.{b} > limit {{\n"
        '\t\t\tfound = append(found, path.Join("{b}", entry.{a}))\n\t\t}}\n\t}}\n\treturn found\n}}\n\n',
        "// {}",
    ),
    "md": ("# Notes\n\n", "## {name}\n\n{prose}. See `{a}` and `{b}`.\n{remark}\n\n", "<!-- {} -->"),
}


def generate(folder: Path, files: int, marked: int) -> None:
    """Sizes are log-normal. A marked file holds one task; as many again only mention a marker's word."""
    chance, words = random.Random(0), WORDS.split()
    chosen = chance.sample(range(files), 2 * marked)
    with_task, with_word = set(chosen[:marked]), set(chosen[marked:])
    for number in range(files):
        suffix = chance.choices(list(TEMPLATES), (4, 3, 2, 1))[0]
        opening, function, comment = TEMPLATES[suffix]
        count = max(1, round(chance.lognormvariate(0, 0.9) * MEDIAN_BYTES / 300))
        special, parts = chance.randrange(count), [opening.format()]
        for index in range(count):
            a, b, *rest = chance.sample(words, 8)
            name, prose = f"{a}_{b}_{index}", " ".join(rest)
            is_task = index == special and number in with_task
            remark = comment.format(chance.choice(MARKERS).format(prose) if is_task else prose)
            name += "ToDouble" if index == special and number in with_word else ""
            parts.append(function.format(name=name, a=a, b=b, prose=prose, remark=remark))
        write_files(folder, {f"area{number % 40}/part{number % 1200}/file{number}.{suffix}": "".join(parts)})
    git(folder, "init", "--quiet")
    git(folder, "-c", "core.compression=0", "add", "--all")


def timed(command: list[str], folder: Path) -> tuple[float, bytes]:
    started = time.monotonic()
    output = subprocess.check_output(command, cwd=folder)
    return time.monotonic() - started, output


def peak_megabytes(command: list[str], folder: Path) -> float:
    """Of a command and all that it starts, together. Sampling costs time, so this run is not timed."""
    peak = 0
    with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
            time.sleep(0.02)
    return peak / 2**20


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--files", default=50_000, show_default=True)
@click.option("--marked", default=3000, show_default=True, help="Files that hold a task.")
@click.option("--runs", default=3, show_default=True)
def main(folder: Path, files: int, marked: int, runs: int) -> None:
    is_new = not folder.exists()
    if is_new:
        generate(folder, files, marked)
    grep = ["git", "grep", "-n", "-I", "-i", "-E", ANY_GREP]
    listing = [sys.executable, "-m", "bot", "list", "--json"]
    pairs = [(timed(grep, folder), timed(listing, folder)) for _ in range(runs)]
    grep_seconds, seconds = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    megabytes, tasks = peak_megabytes(listing, folder), len(json.loads(pairs[0][1][1])["tasks"])
    allowed = 3 * grep_seconds + 1
    click.echo(f"git grep {grep_seconds:.2f} s; bot list {seconds:.2f} s (allowed {allowed:.2f}), ", nl=False)
    click.echo(f"{megabytes:.0f} MB (allowed {MAX_MEGABYTES}), {tasks} tasks")
    sys.exit(seconds > allowed or megabytes >= MAX_MEGABYTES or (is_new and tasks != marked))


if __name__ == "__main__":
    main()
