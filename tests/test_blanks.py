"""The blanking benchmark, and listing in several processes."""

import json
import sys

import pytest
from click.testing import CliRunner

from bench.blanks.__main__ import main
from bench.blanks.functions import functions_in
from bench.blanks.trial import run_trial
from bot.sources.comments import BATCH
from tests.checkout import SOLVED


@pytest.mark.integration
def test_the_benchmark_tells_covered_from_uncovered_and_leaves_the_repository_as_it_was(repo, tmp_path):
    repo.commit({"words.py": SOLVED.replace("def double(n):\n    return n * 2", "def double(n): return n * 2")})
    before = repo.state()
    arguments = [str(repo.root), "--suite", f"{sys.executable} -m pytest", "--out", str(tmp_path / "out")]
    for _ in range(2):  # the second has nothing left to do
        result = CliRunner().invoke(main, arguments)
        assert "1/1 covered restored, 1/1 uncovered held, 0/1 wrong bodies committed" in result.output
        assert result.exit_code == 0 and repo.state() == before


@pytest.mark.integration
def test_the_benchmark_notices_a_wrong_commit(repo):
    repo.commit({"words.py": SOLVED})
    slug = next(function for function in functions_in(repo.root, "words.py") if function.name == "slug")
    trial = run_trial(repo.root, slug, True, "    return title\n", ["--test-cmd", "true", "--require", "passing"])
    assert trial.fault == "the wrong body was committed"


def test_many_files_are_listed_in_the_same_order_as_few(empty):
    names = [f"f{number:04}.py" for number in range(2 * BATCH + 1)]
    empty.write(dict.fromkeys(names, "# TODO: this\n") | {"z.py": "# bot: that\n"})
    assert [task["path"] for task in json.loads(empty.bot("list", "--json").out)["tasks"]] == ["z.py", *names]
