"""Clears findings in batches: many fixes share one run of the tools and of the tests."""
