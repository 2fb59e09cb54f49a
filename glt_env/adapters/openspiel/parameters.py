"""A table as OpenSpiel's game parameters, type and bounds."""

from collections.abc import Mapping
from typing import Any

import pyspiel

from ...games.table import Table

Parameters = Mapping[str, bool | int | str]

# For each reward: the kind of game that it makes, and what the players' returns add up to.
_UTILITIES = {
    "margin": (pyspiel.GameType.Utility.ZERO_SUM, 0.0),
    "points": (pyspiel.GameType.Utility.GENERAL_SUM, None),
    "win": (pyspiel.GameType.Utility.CONSTANT_SUM, 1.0),
}


def short_name(table: Table) -> str:
    return "python_" + table.description.title.lower().replace(" ", "_")


def parameters_of(table: Table) -> dict[str, bool | int | str]:
    """A parameter cannot be a list, and commas separate parameters, so a tuple is written as "2 3 4"."""
    variant = {
        name: " ".join(map(str, value)) if isinstance(value, tuple) else value for name, value in table.variant.items()
    }
    return {"players": table.num_players, "num_hands": table.num_hands, "reward": table.reward, **variant}


def table_from(game: str, parameters: Parameters) -> Table:
    options: dict[str, Any] = dict(parameters)
    for name, default in Table(game).variant.items():
        if isinstance(default, tuple) and name in options:
            options[name] = _numbers_in(name, options[name])
    players, hands = options.pop("players", None), options.pop("num_hands", 0)
    return Table(game, players, hands or None, **options)


def _numbers_in(name: str, text: str) -> tuple[int, ...]:
    try:
        return tuple(map(int, text.split()))
    except ValueError:
        raise ValueError(f"{name} is written as numbers with spaces between, like '2 3 4', not {text!r}") from None


def game_type(table: Table) -> pyspiel.GameType:
    description = table.description
    return pyspiel.GameType(
        short_name=short_name(table),
        long_name=description.title,
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
        utility=_UTILITIES[table.reward][0],
        reward_model=pyspiel.GameType.RewardModel.TERMINAL,
        max_num_players=max(description.table_sizes),
        min_num_players=min(description.table_sizes),
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        # A game's usual length depends on its players, so 0 stands for it.
        parameter_specification=parameters_of(Table(table.game)) | {"num_hands": 0},
    )


def game_info(table: Table) -> pyspiel.GameInfo:
    setup, hands = table.setup, table.num_hands
    # The worst margin is that of the worst score beside the best one.
    best_score = (setup.worst_score - setup.worst_margin) * (setup.players - 1)
    least, most = {
        "margin": (hands * setup.worst_margin, hands * (best_score - setup.worst_score)),
        "points": (hands * setup.worst_score, hands * best_score),
        "win": (0, 1),
    }[table.reward]
    return pyspiel.GameInfo(
        num_distinct_actions=setup.cards,
        max_chance_outcomes=setup.cards,
        num_players=setup.players,
        min_utility=float(least),
        max_utility=float(most),
        utility_sum=_UTILITIES[table.reward][1],
        max_game_length=hands * setup.players * setup.hand_size,
    )
