"""Exact methods: game trees, best responses and CFR.

Nothing here knows about agents. A way of playing is a `Strategy`, a function from observations to probabilities.
"""
