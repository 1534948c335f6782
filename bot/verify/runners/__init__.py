"""Test runners: how to detect each, start it, and read its results."""
