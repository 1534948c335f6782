"""Turns task comments and TODOs into tested commits with a small local model."""
