"""Snapshots, commits and undo."""
