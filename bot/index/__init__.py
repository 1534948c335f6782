"""What a repository holds: task comments and definitions."""
