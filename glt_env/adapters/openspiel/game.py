"""A table as OpenSpiel's `Game`, with its parameters, type and bounds. Importing this file registers every game."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pyspiel
from numpy.typing import ArrayLike

from ...agents.base import Agent
from ...agents.factory import AgentLike, make_agent
from ...envs.base import TableEnv
from ...games.registry import game_names
from ...games.table import Table
from .observer import Observer
from .players import AgentAsPolicy, Bot, BotAgent, PolicyAsAgent, SpielPolicy
from .playthrough import Playthrough
from .state import SpielState, history_of, world_for

Parameters = Mapping[str, bool | int | str]

# For each reward: the kind of game that it makes, and what the players' returns add up to.
_UTILITIES = {
    "margin": (pyspiel.GameType.Utility.ZERO_SUM, 0.0),
    "points": (pyspiel.GameType.Utility.GENERAL_SUM, None),
    "win": (pyspiel.GameType.Utility.CONSTANT_SUM, 1.0),
}


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """Made by `glt_env.openspiel_game`, or after that by `pyspiel.load_game`."""

    _game_name: str

    def __init__(self, params: Parameters | None = None) -> None:
        self._table = table = table_from(self._game_name, params or {})
        self._new_game = Playthrough.start(table)
        super().__init__(game_type(table), game_info(table), parameters_of(table))

    def __reduce__(self) -> tuple[Callable[[Table], "SpielGame"], tuple[Table]]:
        # This way the process that unpickles a game registers it too.
        return load, (self._table,)

    def new_initial_state(self) -> SpielState:
        return SpielState(self, self._new_game)

    def max_chance_nodes_in_history(self) -> int:
        return self._table.num_hands * self._table.setup.cards

    def make_py_observer(
        self, iig_obs_type: pyspiel.IIGObservationType | None = None, params: Parameters | None = None
    ) -> Observer | None:
        """The one view on offer is the public cards together with a player's own. Any other gets None."""
        if params:
            raise ValueError(f"these games take no observation parameters, but got {params}")
        if not iig_obs_type:
            return Observer(self._table, perfect_recall=False)
        if iig_obs_type.public_info and iig_obs_type.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return Observer(self._table, iig_obs_type.perfect_recall)
        return None

    def state_from(self, observation: Mapping[str, ArrayLike] | ArrayLike, seed: int | None = None) -> SpielState:
        """A state that fits an observation from `glt_env.env`, with the unseen cards dealt at random.

        An observation holds one hand, so the state's history starts with that hand's deal.
        """
        array = observation.get("observation", ()) if isinstance(observation, Mapping) else observation
        start, actions = history_of(world_for(self._table, array, seed), self._new_game)
        return SpielState(self, start, actions)

    def as_agent(
        self, bot: Bot | SpielPolicy | Sequence[Bot] | Sequence[SpielPolicy], seed: int | None = None
    ) -> Agent:
        """An OpenSpiel bot or policy, or a list of one for each player, as an agent that sees observations alone."""
        players, env = self._table.num_players, TableEnv(self._table)
        each_player: list[Any] = list(bot) if isinstance(bot, list | tuple) else [bot] * players
        if len(each_player) == players:
            if all(hasattr(each, "step") for each in each_player):
                return BotAgent(env, seed, each_player, self.state_from)
            if all(hasattr(each, "action_probabilities") for each in each_player):
                return PolicyAsAgent(env, seed, each_player, self.state_from)
        raise ValueError(
            "as_agent takes an OpenSpiel bot, with step(state), or a policy, with action_probabilities(state), "
            f"or a list of {players} of either, not {bot!r:.200}"
        )

    def as_policy(self, agent: AgentLike, seed: int | None = None) -> AgentAsPolicy:
        """Anything that `make_agent` takes, as an OpenSpiel `Policy` with the probabilities that the agent plays by."""
        return AgentAsPolicy(self, make_agent(agent, TableEnv(self._table), seed))


def load(table: Table) -> SpielGame:
    game: SpielGame = pyspiel.load_game(short_name(table), parameters_of(table))
    return game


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
        max_num_players=max(table.source.table_sizes),
        min_num_players=min(table.source.table_sizes),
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


# OpenSpiel frees its registry after Python has shut down, which is safe for a class but not for a closure.
for _game in game_names():
    _class = type(SpielGame.__name__, (SpielGame,), {"_game_name": _game})
    pyspiel.register_game(game_type(Table(_game)), _class)
