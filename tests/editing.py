"""Reads a reply against a file's text, as the loop does, without git."""

from bot.edit.reply import read_edit
from bot.index.locate import locate
from bot.sources.comments import tasks_in


def target_of(text, path="words.py"):
    task = tasks_in(path, text)[0]
    return locate(path, text, task.id), task


def edited(text, reply, path="words.py", prefill=""):
    return read_edit(reply, *target_of(text, path), prefill)
