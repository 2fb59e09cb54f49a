"""The standard network's arithmetic, and policy files."""

__all__: list[str] = []
