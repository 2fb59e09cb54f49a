"""What the AEC and the batch environment both tell about their table."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from ..display import words
from ..display.names import CardParser
from ..games.core.bits import Bits, flag_buffer
from ..games.core.row import Games
from ..games.table import Field, Table
from ..games.views import OBSERVATION_VERSION
from . import kernels


class TableEnv:
    """The base class of all our environments: what each of them tells about its game, cards and fields."""

    observation_version = OBSERVATION_VERSION

    def __init__(self, table: Table) -> None:
        self._table = table
        self.game: str = table.game
        self.num_players: int = table.num_players
        self.num_hands: int = table.num_hands
        self.reward: str = table.reward
        self.on_illegal: str = table.on_illegal
        vars(self).update(table.variant)
        self.low_score_wins: bool = table.description.low_score_wins
        self.card_names: tuple[str, ...] = table.description.card_names
        self.card_suits: tuple[int, ...] = tuple(
            index for index, suit in enumerate(table.description.suits) for _ in range(suit.bit_count())
        )
        self.observation_fields: dict[str, Field] = dict(table.observation.fields)
        self.observation_groups: dict[str, tuple[str, ...]] = dict(table.observation.groups)
        self.state_fields: dict[str, Field] = dict(table.state.fields)
        self.state_groups: dict[str, tuple[str, ...]] = dict(table.state.groups)
        self.state_space = _flags(table.state.size)

    @property
    def options(self) -> dict[str, Any]:
        """Every game option with its value here, as keyword arguments for another environment."""
        return self._table.options

    @property
    def steps_per_hand(self) -> int:
        """The moves that real players make in one hand."""
        return self.num_players * self._table.setup.hand_size

    def describe(self, observation: Mapping[str, ArrayLike] | ArrayLike) -> str:
        """One observation, the dict or its array, in plain words and with the legal cards. The observer is "You"."""
        array = np.asarray(observation.get("observation") if isinstance(observation, Mapping) else observation)
        if array.shape != (self._table.observation.size,):
            raise ValueError(
                f"describe takes one observation of this table, with shape ({self._table.observation.size},),"
                f" not shape {array.shape}"
            )
        return words.describe(self._table, self._table.rebuild(array[np.newaxis]))

    def rules_text(self) -> str:
        """The rules of this table, in plain words."""
        return words.rules_text(self._table)

    def parse_card(self, text: str) -> int:
        """The id of a card as a person might type it: "r7", "red 7", "10h", "TH", "queen of spades"."""
        return self._card_parser(text)

    @cached_property
    def _card_parser(self) -> CardParser:
        return CardParser(self._table)

    def _new_observation_space(self) -> spaces.Dict:
        return spaces.Dict(observation=_flags(self._table.observation.size), action_mask=_flags(len(self.card_names)))

    def _new_action_space(self) -> "spaces.Discrete[np.int64]":
        return spaces.Discrete(len(self.card_names))

    def _states(self, games: Games) -> Bits:
        states = flag_buffer(len(games), self._table.state.size)
        kernels.states(games, states.reshape(-1))
        return states


def observations_of(table: Table, games: Games, players: kernels.Integers) -> tuple[Bits, Bits]:
    """What `players[i]` sees in game i, and their mask."""
    observations, masks = flag_buffer(len(games), table.observation.size), flag_buffer(len(games), table.setup.cards)
    kernels.observe(games, players, observations.reshape(-1), masks.reshape(-1))
    return observations, masks


def _flags(size: int) -> spaces.Box:
    return spaces.Box(0, 1, (size,), np.int8)


class Wrapper(Protocol):
    """A PettingZoo or Gymnasium wrapper."""

    @property
    def unwrapped(self) -> object: ...


EnvLike = TableEnv | Wrapper
"""Any of our environments, wrapped or not."""


def table_of(env: EnvLike) -> Table:
    """The table of one of our environments, wrapped or not."""
    table = getattr(getattr(env, "unwrapped", env), "_table", None)
    if not isinstance(table, Table):
        raise ValueError(f"expected an environment from glt_env.env or glt_env.batch_env, not {type(env).__name__}")
    return table
