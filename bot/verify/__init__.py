"""The scratch checkout, the sandbox, test runners and evidence."""
