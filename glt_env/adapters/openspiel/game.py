"""OpenSpiel's `Game` for a table. Importing this file registers every game."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pyspiel
from numpy.typing import ArrayLike

from ...agents.base import Agent
from ...agents.factory import AgentLike, make_agent
from ...envs.base import TableEnv
from ...games.catalog import GAMES
from ...games.table import Table
from .bots import Bot, BotAgent
from .observer import Observer
from .parameters import Parameters, game_info, game_type, parameters_of, short_name, table_from
from .playthrough import Playthrough
from .policies import AgentAsPolicy, PolicyAsAgent, SpielPolicy
from .redealing import history_of, world_for
from .state import SpielState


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


# OpenSpiel frees its registry after Python has shut down, which is safe for a class but not for a closure.
for _game in GAMES:
    _class = type(SpielGame.__name__, (SpielGame,), {"_game_name": _game.name})
    pyspiel.register_game(game_type(Table(_game.name)), _class)
