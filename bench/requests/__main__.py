"""The command line: `python -m bench.requests`."""

import json
import shlex
import statistics
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

import click

from bench.requests.judge import run_request

KINDS = ("question", "rename", "edit")


@click.command(epilog="Example: python -m bench.requests results.jsonl ../itsdangerous ../commander.js")
@click.argument("results", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("clones", nargs=-1, type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--python", type=click.Path(exists=True, path_type=Path), help="One with pytest and freezegun.")
@click.option("-k", "--kind", "kinds", type=click.Choice(KINDS), multiple=True, default=KINDS)
@click.option("--bot-args", default="", help="Further arguments for `bot apply`.")
@click.option("--seconds", default=3600.0, help="Start no request after this long.")
def main(
    results: Path, clones: tuple[Path, ...], python: Path | None, kinds: tuple[str, ...], bot_args: str, seconds: float
) -> None:
    """Run the requests that RESULTS lacks on the CLONES, each named like its request file, then print the report."""
    done = [json.loads(line) for line in results.read_text().splitlines()] if results.exists() else []
    bot = [str(Path(sys.executable).with_name("bot")), "apply", *shlex.split(bot_args)]
    end = time.monotonic() + seconds
    for clone in clones:
        file = Path(__file__).with_name(f"{clone.stem}.toml")
        if not file.exists():
            raise click.UsageError(f"There are no requests for {clone.name}: {file} does not exist.")
        suite = tomllib.loads(file.read_text())
        for request in suite["request"]:
            if request["kind"] in kinds and time.monotonic() < end and all(r["text"] != request["text"] for r in done):
                done.append(run_request(clone, suite, request, bot, python and python.absolute()))
                with results.open("a") as stream:
                    stream.write(json.dumps(done[-1], ensure_ascii=False) + "\n")
                click.echo(f"{'right' if done[-1]['right'] else 'wrong'}: {request['text']}", err=True)
    click.echo(report(done))


def report(results: list[dict[str, Any]]) -> str:
    lines = ["| Kind | Requests | Right target | Right | Without the model | Median seconds |", "|---" * 6 + "|"]
    for kind in (*KINDS, "all"):
        if group := [result for result in results if kind in ("all", result["kind"])]:
            unaided = sum(not result["task"].get("tokens", {"prompt": 1})["prompt"] for result in group)
            counts = [len(group), *(sum(result[key] for result in group) for key in ("on_target", "right")), unaided]
            seconds = statistics.median(result["seconds"] for result in group)
            lines.append(f"| {kind} | {' | '.join(map(str, counts))} | {seconds:.1f} |")
    commits = [result for result in results if result["task"]["status"] == "committed"]
    return "\n".join(lines) + (
        f"\n\nQuestions that changed a byte: {sum(r['changed'] for r in results if r['kind'] == 'question')}"
        f"\nCommits: {len(commits)}; outside their plan: {sum(r.get('strayed', False) for r in commits)};"
        f" not what was asked: {sum(not r['right'] for r in commits)}"
    )


if __name__ == "__main__":
    main()
