"""What a browser shows."""

__all__: list[str] = []
