"""Thin commands, and their terminal and JSON output."""
