"""A run's settings."""

__all__: list[str] = []
