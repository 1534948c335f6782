"""Written requests on real repositories."""
