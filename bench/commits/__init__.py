"""Right commits per hour: the bot and its rivals on the same tasks, server and model."""
