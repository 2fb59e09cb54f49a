"""What every result shares: its rows, its tables and its intervals."""

__all__: list[str] = []
