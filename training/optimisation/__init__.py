"""From a loss to new weights."""

__all__: list[str] = []
