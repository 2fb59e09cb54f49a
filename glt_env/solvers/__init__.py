"""Exact methods: listing worlds, game trees, best responses and CFR.

Nothing here knows about agents. A way of playing is a `Model`, a function from observations to probabilities.
"""

__all__: list[str] = []
