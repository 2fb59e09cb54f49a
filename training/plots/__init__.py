"""Learning curves and heat maps."""

__all__: list[str] = []
