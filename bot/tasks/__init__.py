"""Comments and written requests become tasks."""
