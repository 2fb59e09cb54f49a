"""The worlds that fit an observation, and their weights, for search and for the solvers."""
