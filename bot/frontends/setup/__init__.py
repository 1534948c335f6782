"""Getting started: the sample repository, and setting up one's own."""
