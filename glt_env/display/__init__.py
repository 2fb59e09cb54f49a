"""Text and pictures of a position."""

__all__: list[str] = []
