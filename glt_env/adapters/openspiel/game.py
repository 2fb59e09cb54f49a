"""The OpenSpiel game for a table, and the registration of every game."""

from functools import partial
from typing import Any

import pyspiel

from ...agents.base import Agent
from ...envs.aec import Env, Observation
from ...games.catalog import GAMES
from ...games.core.description import Description
from ...games.table import Table
from . import openspiel_game
from .bots import BotAgent
from .observer import Observer
from .state import SpielState, state_like

# For each reward: the kind of game that it makes, and what the players' returns add up to.
_UTILITIES = {
    "margin": (pyspiel.GameType.Utility.ZERO_SUM, 0.0),
    "points": (pyspiel.GameType.Utility.GENERAL_SUM, None),
    "win": (pyspiel.GameType.Utility.CONSTANT_SUM, 1.0),
}


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """Made by `glt_env.openspiel_game`, or after that by `pyspiel.load_game`."""

    _description: Description

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        options = dict(params or {})
        players, hands = options.pop("players", None), options.pop("num_hands", 0) or None
        self._table = table = Table(self._description.name, players, hands, **options)
        self._env = Env(table)  # never started: it only describes and redeals observations
        super().__init__(_game_type(table.description, table.reward), _game_info(table), _parameters(table))

    def __reduce__(self) -> tuple[Any, ...]:
        # This way the process that unpickles a game registers it too.
        return partial(openspiel_game, **self._table.options), ()

    def new_initial_state(self) -> SpielState:
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self._table.num_hands * self._table.setup.cards

    def make_py_observer(self, iig_obs_type: Any = None, params: dict[str, Any] | None = None) -> Observer:
        return Observer(self._env, iig_obs_type, params)

    def state_from(self, observation: Observation, seed: int | None = None) -> SpielState:
        """A state that fits an observation from `glt_env.env`, with the unseen cards dealt at random.

        An observation holds one hand, so the state's history starts with that hand's deal.
        """
        return state_like(self, observation, seed)

    def as_agent(self, bot: Any, seed: int | None = None) -> Agent:
        """An OpenSpiel bot, or a list of one for each player, as an agent that sees observations alone."""
        return BotAgent(self, bot, seed)


def load(table: Table) -> SpielGame:
    game: SpielGame = pyspiel.load_game(_short_name(table.description), _parameters(table))
    return game


def _short_name(description: Description) -> str:
    return "python_" + description.title.lower().replace(" ", "_")


def _parameters(table: Table) -> dict[str, Any]:
    return {"players": table.num_players, "num_hands": table.num_hands, "reward": table.reward, **table.variant}


def _game_type(description: Description, reward: str = "margin") -> Any:
    return pyspiel.GameType(
        short_name=_short_name(description),
        long_name=description.title,
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
        utility=_UTILITIES[reward][0],
        reward_model=pyspiel.GameType.RewardModel.REWARDS,
        max_num_players=max(description.table_sizes),
        min_num_players=min(description.table_sizes),
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        # A game's own length depends on its players, so 0 stands for it.
        parameter_specification=_parameters(Table(description.name)) | {"num_hands": 0},
    )


def _game_info(table: Table) -> Any:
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


# OpenSpiel frees its registry after Python has shut down, which is safe for a class but not for a closure.
for _game in GAMES:
    pyspiel.register_game(_game_type(_game), type(SpielGame.__name__, (SpielGame,), {"_description": _game}))
