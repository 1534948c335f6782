"""Edits of a few lines, so that an attempt costs what the change does and not what the function does."""
