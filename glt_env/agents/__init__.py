"""Players: scripted bots, search and trained policies."""

__all__: list[str] = []
