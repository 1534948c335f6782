"""Whether a task was done. Green tests show only that nothing broke."""
