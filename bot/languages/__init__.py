"""Everything that differs between programming languages."""
