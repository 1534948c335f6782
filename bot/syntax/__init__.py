"""Symbols and comments, by tree-sitter."""
