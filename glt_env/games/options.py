"""The game options as a dataclass, for configs and command-line flags. Nothing here needs Numba."""

from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True, kw_only=True)
class GameOptions:
    """The options that choose a game and its rules, as a dataclass for your own config or flags to inherit from.

    Every field is None until it is set. The values are checked when an environment is made from them:
    `glt_env.env(**options.given_game_options())`.
    """

    game: str | None = None
    """glt for Good Little Tricks (the default), or greem."""
    num_players: int | None = None
    """Players at the table: 2 to 5, and 3 by default; in GREEM 3 or 4, and 4 by default."""
    num_hands: int | None = None
    """Hands in a game, from 1 to 100. By default, the game's usual length."""

    suits: tuple[int, ...] | None = None
    """Good Little Tricks: play with only these suits, named by their sizes from 2 to 7. By default, all six."""
    sweeps: bool | None = None
    """Good Little Tricks: a player who claims every card scores 0, and the others score them all. On by default."""
    lead_trump: bool | None = None
    """Good Little Tricks: a trump may be led at any time. Off by default."""

    reveal_trump: bool | None = None
    """GREEM: each trick's Scoring Deck card is turned up before the lead, and its suit is trump. Off by default."""
    tie_rule: str | None = None
    """GREEM: how a hand is scored when suits tie in the Scoring Deck: share (the default) or longest_suit."""

    def given_game_options(self) -> dict[str, Any]:
        """The game options that are set, as keyword arguments for `glt_env.env`."""
        values = {field.name: getattr(self, field.name) for field in fields(GameOptions)}
        return {name: value for name, value in values.items() if value is not None}
