"""The algorithms, and the games that they learn from."""

__all__: list[str] = []
