"""Players: scripted bots, search and trained policies."""
