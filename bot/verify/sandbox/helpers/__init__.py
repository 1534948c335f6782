"""Scripts that run in a process of their own, to set a sandbox up. They import nothing of the bot."""
