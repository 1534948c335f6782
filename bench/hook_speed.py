"""Times `bot hook` with nothing to do against `python -c "import click"`. Exits with 1 above twice that.

Run it with `python -m bench.hook_speed`.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = (10, 50_000)
RUNS = 40
LIMIT = 2.0
STAGED = "folder0/file0.py"


def make_repository(root: Path, size: int) -> None:
    """`size` committed files, one of them with a staged change."""

    def git(*arguments: str) -> None:
        identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
        subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)

    for number in range(size):
        file = root / f"folder{number // 100}/file{number}.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"value = {number % 100}\n")
    git("init")
    git("add", ".")
    git("commit", "--no-verify", "--no-gpg-sign", "-qm", "Add files")
    (root / STAGED).write_text("value = -1  # TODO: not for the bot\n")
    git("add", STAGED)


def median_milliseconds(commands: list[list[str]], root: Path) -> list[float]:
    """The commands take turns, so that other load on the machine slows them alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(RUNS):
        for command, taken in zip(commands, times, strict=True):
            started = time.perf_counter()
            subprocess.run(command, cwd=root, check=True)
            taken.append(1000 * (time.perf_counter() - started))
    return [statistics.median(taken) for taken in times]


def main() -> int:
    hook = [str(Path(sys.executable).with_name("bot")), "hook"]
    worst = 0.0
    print("| Files | `import click` | `bot hook` (plain hook) | `bot hook FILE` (pre-commit) |\n|---|---|---|---|")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            make_repository(Path(folder), size)
            commands = [[sys.executable, "-c", "import click"], hook, [*hook, STAGED]]
            base, *ours = median_milliseconds(commands, Path(folder))
        print(f"| {size:,} | {base:.0f} ms |", *(f"{taken:.0f} ms ({taken / base:.2f}×) |" for taken in ours))
        worst = max(worst, max(ours) / base)
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
