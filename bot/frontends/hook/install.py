"""The git hook for people without pre-commit."""

PLAIN_HOOK = """\
#!/bin/sh
# Does the staged tasks that are addressed to the bot, and stops the commit so that you can review the edit.
if ! command -v bot >/dev/null; then
  echo "bot: it is not on PATH, so staged tasks stay as they are" >&2
  exit 0
fi
exec bot hook
"""
