"""Threads, ranks and hardware."""

__all__: list[str] = []
