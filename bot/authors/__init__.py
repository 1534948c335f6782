"""Who writes a task's candidates."""
