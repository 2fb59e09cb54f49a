"""One person's game against agents, and the terminal in front of it."""
