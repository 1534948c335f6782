"""Command-line options, made from the declared settings."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import click

from bot.core.settings import DECLARED, Settings, load_settings, repository_files

if TYPE_CHECKING:
    from bot.git.repo import Repo

F = TypeVar("F", bound=Callable[..., Any])

MODEL_SETTINGS = ("url", "model", "plan_model", "window", "stall_timeout", "think", "reasoning_tokens")
TEST_SETTINGS = (
    "test_cmd",
    "test_timeout",
    "test_memory",
    "allow_known_failures",
    "sandbox",
    "pass_env",
    "test_reads",
    "test_ports",
)
TASK_SETTINGS = ("edit_format", "attempts", "max_tasks", "require", "second_opinion", "repair", "subject", "check_cmd")
RUN_SETTINGS = (*MODEL_SETTINGS, *TASK_SETTINGS, *TEST_SETTINGS)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
places_argument = click.argument("places", nargs=-1, metavar="[PATH[:LINE]]...", type=click.Path())
only_option = click.option(
    "--only", type=click.Choice(["tests", "findings"], case_sensitive=False), help="Fix only these."
)
since_option = click.option("--since", metavar="REV", help="Only tasks added since this revision.")


def setting_options(*names: str) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for name in reversed(names):
            command = _option(name)(command)
        return command

    return decorate


def _option(name: str) -> Callable[[F], F]:
    declared, flag = DECLARED[name], name.replace("_", "-")
    default, description = declared.default, declared.metadata["help"]
    if isinstance(default, bool):
        return click.option(
            f"--{flag}/--no-{flag}", default=None, help=f"{description} Default: {'on' if default else 'off'}."
        )
    if choices := declared.metadata["choices"]:
        kind = click.Choice(choices, case_sensitive=False)
        return click.option(f"--{flag}", type=kind, help=f"{description} Default: {default}.")
    return click.option(
        f"--{flag}",
        multiple=isinstance(default, tuple),
        metavar="N" if isinstance(default, int) else "TEXT",
        help=f"{description} Default: {default}." if default else description,
    )


def open_repository(flags: Mapping[str, Any]) -> tuple["Repo", Settings]:
    from bot.git.repo import Repo  # GitPython is slow to import, and an idle hook has no use for it

    repo = Repo()
    return repo, load_settings(flags, repository_files(repo.root))
