"""The generated references, each command's help, and shell completion."""

import re
import shlex
import subprocess

import click
import pytest

from bot.frontends.cli.main import COMMANDS, cli
from tools.references import DOCS, PAGES, refreshed


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_up_to_date(name):
    page = (DOCS / name).read_text("utf-8")
    assert page == refreshed(name, page), "run `python -m tools.references`"


@pytest.mark.parametrize("name", PAGES)
def test_a_stale_page_is_noticed(name):
    page = (DOCS / name).read_text("utf-8")
    stale = page.replace("Most attempts", "Most tries")
    assert refreshed(name, stale) != stale


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example_that_parses(name):
    root = click.Context(cli)
    command = cli.get_command(root, name)
    example = re.search(rf"\bbot {name}\b(.*)", command.epilog)
    assert example
    command.make_context(name, shlex.split(example[1]), root)


def test_bash_completes_commands_options_and_choices():
    script = """
        eval "$(_BOT_COMPLETE=bash_source bot)"
        offer() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMPREPLY=()
                  _bot_completion bot; echo "${COMPREPLY[*]}"; }
        offer bot ap; offer bot apply --rev; offer bot apply --require w
    """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["apply", "--review", "witnessed"], done
