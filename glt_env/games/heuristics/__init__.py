"""Rules of thumb for the built-in games, written as a user would write them."""
