"""Where tasks come from. Each gets its scope and goal here."""
