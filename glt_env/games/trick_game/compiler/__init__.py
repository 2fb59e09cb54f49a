"""From a game's rules, which are plain functions, to machine code that gives Python's answers."""
