"""Tests that pin what a function does today. The model proposes calls, and code writes down what came back."""
