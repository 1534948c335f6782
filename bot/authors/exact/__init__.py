"""Edits that code makes without a model. Each is right or refused."""
