"""Agents that search the worlds which fit an observation."""

__all__: list[str] = []
