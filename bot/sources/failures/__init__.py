"""Failing tests and tracebacks, as tasks."""
