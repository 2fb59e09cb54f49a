"""Every game's options in one dataclass, for configs and command-line flags. Nothing here needs Numba."""

from dataclasses import dataclass, fields
from typing import Any

from .glt.options import GltOptions
from .greem.options import GreemOptions


@dataclass(frozen=True, kw_only=True)
class _TableOptions:
    game: str | None = None
    """glt for Good Little Tricks (the default), or greem."""
    num_players: int | None = None
    """Players at the table: 2 to 5, and 3 by default; in GREEM 3 or 4, and 4 by default."""
    num_hands: int | None = None
    """Hands in a game, from 1 to 100. By default, the game's usual length."""


# A dataclass lists its last base's fields first.
@dataclass(frozen=True, kw_only=True)
class GameOptions(GreemOptions, GltOptions, _TableOptions):
    """The options that choose a game and its rules, as a dataclass for your own config or flags to inherit from.

    Every field is None until it is set. The values are checked when an environment is made from them:
    `glt_env.env(**options.given_game_options())`.
    """

    def given_game_options(self) -> dict[str, Any]:
        """The game options that are set, as keyword arguments for `glt_env.env`."""
        values = {field.name: getattr(self, field.name) for field in fields(GameOptions)}
        return {name: value for name, value in values.items() if value is not None}
