"""Blanks real functions, and has a scripted model put them back."""
