"""The games, by name."""

from .glt.description import GoodLittleTricks
from .greem.description import Greem

GAMES = {game.name: game for game in (GoodLittleTricks, Greem)}


def game_names() -> list[str]:
    return list(GAMES)
