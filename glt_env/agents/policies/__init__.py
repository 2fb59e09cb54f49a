"""Agents that give every legal card a probability, and their files."""
