"""What every environment tells about its table."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from .._checks import one_of
from ..display import words
from ..display.names import parser_for
from ..engine.bits import Bits
from ..engine.layout import Field
from ..games.table import Table
from ..games.views import OBSERVATION_VERSION, Detail
from .fixed import fixed
from .simulator import Simulator
from .trial import try_rules


class TableEnv:
    """The base class of all our environments: what each of them tells about its game, cards and fields.

    Each of the game's own options, such as `suits` or `pass_to`, is an attribute too. They are all read-only.
    """

    observation_version = OBSERVATION_VERSION
    """The version of the observation's layout. A policy file records the one that it was trained on."""
    _simulator: Simulator | None = None  # until the first reset

    def __init__(self, table: Table, features: bool = True) -> None:
        try_rules(table)
        self._table = table
        self._detail = Detail.FULL if one_of("features", features, (True, False)) else Detail.HISTORY
        self._layout = table.observation if features else table.history
        for name in table.variant:
            _add_option_attribute(name)
        self.state_space = _flags(table.state.size)

    def _observation_space(self) -> spaces.Dict:
        return spaces.Dict(observation=_flags(self._layout.size), action_mask=_flags(self._table.setup.actions))

    def _action_space(self) -> "spaces.Discrete[np.int64]":
        return spaces.Discrete(self._table.setup.actions)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for name in self._table.variant:  # a fresh process has not met them yet
            _add_option_attribute(name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {', '.join(self._summary())}>"

    def _summary(self) -> list[str]:
        """The table, and each other option that is not at its default."""
        table = self._table
        usual = {
            "play_to": None,
            "num_hands": table.usual_hands,
            "reward": "margin",
            "on_illegal": "raise",
            "features": True,
        }
        values = {name: getattr(self, name) for name in usual}
        return [str(table), *(f"{name}={value!r}" for name, value in values.items() if value != usual[name])]

    @fixed
    def game(self) -> str:
        """The game's short name, such as "glt" or "hearts"."""
        return self._table.game

    @fixed
    def num_players(self) -> int:
        """The number of real players. The Dummy is not one."""
        return self._table.num_players

    @fixed
    def num_hands(self) -> int:
        """The number of hands in a game or, with `play_to`, the most."""
        return self._table.num_hands

    @fixed
    def play_to(self) -> int | None:
        """The game ends once a total reaches this or its negative."""
        return self._table.play_to

    @fixed
    def hands_are_independent(self) -> bool:
        """False if the game is played to a target, or if a rule reads the totals."""
        return not (self._table.play_to or self._table.description.reads_totals)

    @fixed
    def reward(self) -> str:
        """What the players are paid: "margin", "points" or "win"."""
        return self._table.reward

    @fixed
    def on_illegal(self) -> str:
        """What an illegal action does: "raise" or "forfeit"."""
        return self._table.on_illegal

    @fixed
    def features(self) -> bool:
        """Whether observations have their derived fields, as well as the history."""
        return self._detail == Detail.FULL

    @fixed
    def options(self) -> dict[str, Any]:
        """Every game option with its value here, as keyword arguments for another environment."""
        return self._table.options

    @fixed
    def low_score_wins(self) -> bool:
        """Whether the game's own points are bad. Rewards are always better when higher."""
        return self._table.description.low_score_wins

    @fixed
    def steps_per_hand(self) -> int:
        """The most moves that real players can make in a hand. With an auction, most hands are far shorter."""
        return self._table.steps_per_hand

    @fixed
    def hand_cycle(self) -> int:
        """A trainer meets every kind of hand equally if it resets with `{"hand": k}` for each k below this."""
        return self._table.hand_cycle

    @fixed
    def game_version(self) -> int:
        """The version of the game's rules, which files store."""
        return self._table.version

    @fixed
    def rules_digest(self) -> str | None:
        """A checksum of your game's rules and constants, which files store. None for a built-in game."""
        return self._table.rules_digest

    @fixed
    def score_range(self) -> tuple[int, int]:
        """Bounds on a player's score for one hand, in the game's own points."""
        return self._table.setup.lowest_score, self._table.setup.highest_score

    @fixed
    def teams(self) -> tuple[tuple[int, ...], ...]:
        """The seats of each team. In a game without teams, each player is a team of their own."""
        return self._table.teams

    @fixed
    def action_names(self) -> tuple[str, ...]:
        """The name of each action: the cards, and then any bids or calls, such as "bid 3" or "pass"."""
        return self._table.action_names

    @fixed
    def card_names(self) -> tuple[str, ...]:
        """The name of each card id."""
        return self._table.description.card_names

    @fixed
    def card_suits(self) -> tuple[int, ...]:
        """The printed suit of each card id, counting from 0."""
        suits = self._table.description.suits
        return tuple(index for index, suit in enumerate(suits) for _ in range(suit.bit_count()))

    @fixed
    def observation_fields(self) -> dict[str, Field]:
        """Where each named field lies in an observation."""
        return dict(self._layout.fields)

    @fixed
    def observation_groups(self) -> dict[str, tuple[str, ...]]:
        """The names of the observation's fields, in groups of like kind."""
        return dict(self._layout.groups)

    @fixed
    def state_fields(self) -> dict[str, Field]:
        """Where each named field lies in `state()`, which starts with the full observation of the player on turn."""
        return dict(self._table.state.fields)

    @fixed
    def state_groups(self) -> dict[str, tuple[str, ...]]:
        """The names of the state's fields, in groups of like kind."""
        return dict(self._table.state.groups)

    def describe(self, observation: Mapping[str, ArrayLike] | ArrayLike) -> str:
        """One observation, the dict or its array, in plain words and with the legal cards. The observer is "You"."""
        return words.describe(self._table, self._table.position_of(observation))

    def add_features(self, observations: ArrayLike) -> Bits:
        """[games, features]: the full observations, worked out from rows that were made with `features=False`."""
        return self._table.complete(observations)

    def rules_text(self) -> str:
        """The rules of this table, in plain words."""
        return words.rules_text(self._table)

    def parse_card(self, text: str) -> int:
        """The id of a card as a person might type it: "r7", "red 7", "10h", "TH", "queen of spades"."""
        return parser_for(self._table).card(text)


def _flags(size: int) -> spaces.Box:
    return spaces.Box(0, 1, (size,), np.int8)


class _OptionAttribute(fixed):
    """One game's option. In the environments of other games, the name stays free for any other use."""

    def __init__(self, name: str) -> None:
        super().__init__(self._value)
        self._name = name

    def _value(self, env: TableEnv) -> object:
        values = table_of(env).variant | vars(env)
        if self._name not in values:
            raise AttributeError(f"{table_of(env).description.title} has no option {self._name!r}")
        return values[self._name]

    def __set__(self, env: TableEnv, value: object) -> None:
        if "_table" in vars(env) and self._name in table_of(env).variant:
            super().__set__(env, value)
        vars(env)[self._name] = value


def _add_option_attribute(name: str) -> None:
    """An option that shares its name with an attribute, as `teams` may, is only in `options`."""
    if not hasattr(TableEnv, name):
        setattr(TableEnv, name, _OptionAttribute(name))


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


def simulator_of(env: TableEnv) -> Simulator:
    """The games of an AEC or a batch environment."""
    if env._simulator is None:
        raise RuntimeError("there is no game yet: call reset() first")
    return env._simulator
