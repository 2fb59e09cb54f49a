"""The double-dummy solver: the play of a hand between two sides, with every card shown.

`fast.py` sets up the search that most of these files make up. `by_the_rules.py` is a plainer one, for any rules.
"""
