"""Renames a definition and its real references, without a model."""
