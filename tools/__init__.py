"""Tools for working on the bot itself."""
