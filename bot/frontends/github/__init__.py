"""The GitHub Action: events, permissions, pushes and replies."""
