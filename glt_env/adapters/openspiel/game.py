"""A table as OpenSpiel's `Game`, with its parameters, type and bounds. Importing this file registers our games."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote

import pyspiel
from numpy.typing import ArrayLike

from ..._checks import is_list
from ...agents.base import Agent
from ...agents.factory import AgentLike, agent_at
from ...envs.base import TableEnv
from ...games.description import OptionValue, Variant
from ...games.registry import BUILT_IN_NAMES, Game, RegisteredGame, find_game
from ...games.table import Table
from .observer import Observer
from .players import AgentAsPolicy, Bot, BotAgent, PolicyAsAgent, SpielPolicy
from .playthrough import Playthrough
from .state import SpielState, history_of, world_for

Parameters = Mapping[str, bool | int | str]

_MISREAD = re.compile(r"[,=()'|\n]|\A(?:[-+.0-9]*|[Tt]rue|[Ff]alse)\Z")
_UTILITIES = {
    "margin": pyspiel.GameType.Utility.ZERO_SUM,
    "points": pyspiel.GameType.Utility.GENERAL_SUM,
    "win": pyspiel.GameType.Utility.CONSTANT_SUM,
}


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """Made by `glt_env.openspiel_game`, or after that by `pyspiel.load_game`."""

    _source: Game

    def __init__(self, params: Parameters | None = None) -> None:
        self._table = table = table_from(self._source, params or {})
        self._new_game = Playthrough.start(table)
        super().__init__(game_type(table.source, table.reward), game_info(table), parameters_of(table))

    def __reduce__(self) -> tuple[Callable[[Table], "SpielGame"], tuple[Table]]:
        # This way the process that unpickles a game registers it too.
        return load, (self._table,)

    def new_initial_state(self) -> SpielState:
        return SpielState(self, self._new_game)

    def max_chance_nodes_in_history(self) -> int:
        return self._table.num_hands * self._new_game.dealing.size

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
        each_player: list[Any] = list(bot) if is_list(bot) else [bot] * players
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
        return AgentAsPolicy(self, agent_at(self._table, agent, seed))


def load(table: Table) -> SpielGame:
    register(table.source)  # a user's game may be new, or have been edited
    game: SpielGame = pyspiel.load_game(short_name(table.source), parameters_of(table))
    return game


def register(source: Game) -> None:
    # OpenSpiel frees its registry after Python has shut down, which is safe for a class but not for a closure.
    pyspiel.register_game(game_type(source), type(SpielGame.__name__, (SpielGame,), {"_source": source}))


def short_name(source: Game) -> str:
    return "python_" + source.title.lower().replace(" ", "_")


def parameters_of(table: Table) -> Parameters:
    return _parameters(table.variant, table.num_players, table.num_hands, table.reward)


def _parameters(variant: Variant, players: int, hands: int, reward: str) -> Parameters:
    """OpenSpiel calls the table's size `players`, but that gives way to a user's option of the same name."""
    own = {name: _as_parameter(value) for name, value in variant.items()}
    return {"num_players" if "players" in own else "players": players, "num_hands": hands, "reward": reward, **own}


def _as_parameter(value: OptionValue) -> bool | int | str:
    """OpenSpiel parses a game's string: commas and brackets divide it, and whatever looks like a number is one.

    So a tuple is written as "2 3 4", and such text is escaped as in a web address, and put in single quotes.
    """
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    if isinstance(value, str) and _MISREAD.search(value):
        return f"'{quote(value)}'"
    return value


def table_from(source: Game, parameters: Parameters) -> Table:
    options: dict[str, Any] = dict(parameters)
    for name, option in source.options.items():
        if isinstance(option.default, tuple) and name in options:
            options[name] = _numbers_in(name, options[name])
        elif isinstance(option.default, str) and (quoted := re.fullmatch("'(.*)'", options.get(name, ""))):
            options[name] = unquote(quoted[1])
    players = options.pop("num_players" if "players" in source.options else "players", 0)
    game = source if isinstance(source, RegisteredGame) else source.name
    return Table(game, players or None, options.pop("num_hands", 0) or None, **options)


def _numbers_in(name: str, text: str) -> tuple[int, ...]:
    try:
        return tuple(map(int, text.split()))
    except ValueError:
        raise ValueError(f"{name} is written as numbers with spaces between, like '2 3 4', not {text!r}") from None


def game_type(source: Game, reward: str = "margin") -> pyspiel.GameType:
    defaults = {name: option.default for name, option in source.options.items()}
    # 0 stands for the usual length, and for a TrickGame's usual size, which is not known until it has been compiled.
    players = 0 if isinstance(source, RegisteredGame) else Table(source.name).num_players
    return pyspiel.GameType(
        short_name=short_name(source),
        long_name=source.title,
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
        utility=_UTILITIES[reward],
        reward_model=pyspiel.GameType.RewardModel.TERMINAL,
        max_num_players=max(source.table_sizes),
        min_num_players=min(source.table_sizes),
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(defaults, players, 0, "margin"),
    )


def game_info(table: Table) -> pyspiel.GameInfo:
    setup, hands = table.setup, table.num_hands
    worst, best = sorted(setup.score_sign * score for score in (setup.lowest_score, setup.highest_score))
    least, most, total = {
        "margin": (hands * setup.worst_margin, hands * (best - worst), 0.0),
        "points": (hands * worst, hands * best, None),
        "win": (0, 1, setup.players / setup.num_teams),  # each partner counts the team's win
    }[table.reward]
    return pyspiel.GameInfo(
        num_distinct_actions=setup.actions,
        max_chance_outcomes=setup.cards,
        num_players=setup.players,
        min_utility=float(least),
        max_utility=float(most),
        utility_sum=total,
        max_game_length=hands * table.steps_per_hand,
    )


for _name in BUILT_IN_NAMES:
    register(find_game(_name))
