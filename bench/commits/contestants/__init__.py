"""The programs that compete. Each works on a repository and may commit to it."""
