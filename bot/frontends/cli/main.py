"""The `bot` command. It loads only the command that is asked for, and turns errors into exit codes."""

import errno
import importlib
import io
import os
import signal
import sys
from typing import NoReturn

import click

from bot.core.errors import BotError

# Each command's module, and its function there.
COMMANDS = {
    "apply": "apply:apply",
    "fix": "fix:fix",
    "list": "list:list_tasks",
    "ask": "ask:ask",
    "log": "history:log",
    "show": "history:show",
    "accept": "amend:accept",
    "undo": "amend:undo",
    "init": "init:init",
    "doctor": "doctor:doctor",
    "demo": "demo:demo",
    "hook": "hook:hook",
    "action": "action:action",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(importlib.import_module(f"bot.frontends.cli.{module}"), function)
        return command


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]}, epilog="Example: bot apply")
@click.version_option(package_name="verified-edit-bot", prog_name="bot")
def cli() -> None:
    """Turn task comments and TODOs into tested commits with a small local model."""


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(cli.main(prog_name="bot", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", "Finished commits stay. Run again to go on.", 130)
    except BotError as error:
        _fail(str(error), error.hint)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        _fail(str(error), "Free some disk space and run again." if is_full else "Put that right and run again.")
    except Exception as error:
        if os.environ.get("BOT_TRACEBACK"):
            raise
        _fail(f"unexpected {error!r}", "This is a bug in the bot. BOT_TRACEBACK=1 shows where.")


def _fail(message: str, hint: str, code: int = 2) -> NoReturn:
    from bot.core.text import printable

    click.echo(f"error: {printable(message)}" + (f"\nhint: {printable(hint)}" if hint else ""), err=True)
    sys.exit(code)
