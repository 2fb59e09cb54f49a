"""The games as OpenSpiel games. This file imports without OpenSpiel, so that its absence gets a helpful error."""

from typing import TYPE_CHECKING, Any

from ..._checks import require
from ...games.table import Table

if TYPE_CHECKING:
    from .game import SpielGame

__all__ = ["openspiel_game"]


def openspiel_game(game: str = "glt", num_players: int | None = None, **game_options: Any) -> "SpielGame":
    """Load a game in OpenSpiel, a user's own included. It takes the game options of `glt_env.env`.

    From then on `pyspiel.load_game` knows this game and all the built-in ones, as `python_good_little_tricks`,
    `python_hearts` and so on. Besides OpenSpiel's methods, the game has `as_agent`, `as_policy` and `state_from`, which
    carry players and positions between the two libraries.
    """
    require("pyspiel", "openspiel")
    from .game import load

    table = Table(game, num_players, **game_options)
    if table.on_illegal != "raise":
        raise ValueError("an OpenSpiel game has no forfeits, so on_illegal must be 'raise'")
    return load(table)
