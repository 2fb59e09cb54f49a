"""Slow, obvious statements of both games' rules, which share no code with the engine."""

from tests.oracle.game import Game
from tests.oracle.hand import DUMMY, Hand

__all__ = ["DUMMY", "Game", "Hand"]
