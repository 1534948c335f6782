"""The ways in: the command line, the hook and the Action."""
