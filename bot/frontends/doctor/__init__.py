"""`bot doctor`: what works here, measured rather than advertised."""
