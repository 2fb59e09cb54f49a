"""The AEC and batch environments: thin, and the same for every game."""
