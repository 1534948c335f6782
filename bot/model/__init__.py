"""Servers, the token budget and prompts."""
