"""The loop, and what becomes of a verified change."""
