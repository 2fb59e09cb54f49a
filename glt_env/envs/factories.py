"""The public ways to make an environment."""

from typing import Any

from ..games.table import Table
from .aec import Env
from .batch import BatchEnv


def env(
    game: str = "glt",
    num_players: int | None = None,
    num_hands: int | None = None,
    reward: str = "margin",
    *,
    on_illegal: str = "raise",
    render_mode: str | None = None,
    features: bool = True,
    **variant: object,
) -> Env:
    """One game as a PettingZoo AEC environment.

    Args:
        game: "glt" for Good Little Tricks, or "greem".
        num_players: 2 to 5, and 3 by default; in GREEM 3 or 4, and 4 by default.
        num_hands: 1 to 100; by default, the game's own length.
        reward: "margin", "points" or "win".
        on_illegal: "raise" an `IllegalActionError` for an illegal card, or "forfeit" the game.
        render_mode: None, "ansi", "human" or "rgb_array".
        features: with False, an observation holds only its history fields, which is faster and loses no information.
        **variant: the game's own options, which `GameOptions` describes: `suits`, `sweeps` and `lead_trump` in Good
            Little Tricks; `reveal_trump` and `tie_rule` in GREEM.
    """
    return Env(Table(game, num_players, num_hands, reward, on_illegal, **variant), render_mode, features)


# PettingZoo's name for an environment without wrappers. Ours needs none.
raw_env = env


def batch_env(
    num_games: int,
    game: str = "glt",
    num_players: int | None = None,
    *,
    autoreset: bool = True,
    copy: bool = True,
    features: bool = True,
    **game_options: Any,
) -> BatchEnv:
    """Many games that step in one call. It takes the game options of `env`.

    Args:
        num_games: the number of games in the batch.
        autoreset: restart a finished game in the same step. Otherwise it stays finished, and pays zero.
        copy: return new arrays from each step. Otherwise the next step overwrites them, which is faster.
        features: with False, an observation holds only its history fields, which is faster and loses no information.
    """
    return BatchEnv(Table(game, num_players, **game_options), num_games, autoreset, copy, features)
