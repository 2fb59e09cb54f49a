"""The networks that a run can train, and their files."""

__all__: list[str] = []
