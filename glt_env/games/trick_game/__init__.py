"""`TrickGame`: a game that is declared as data and a few plain functions."""
