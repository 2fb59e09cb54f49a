"""Matches between agents, and their statistics."""

__all__: list[str] = []
