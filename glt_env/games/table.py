"""A table: one game with its players and options checked, and all that follows from them."""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import did_you_mean, flag_array, one_of, whole_number
from ..engine.bits import Bits, flag_buffer
from ..engine.features import race_fields
from ..engine.history import TOTAL_BITS
from ..engine.layout import Layout
from ..engine.redealing import NOT_REDEALABLE
from ..engine.row import REWARDS, Rows, Setup
from .description import OptionValue
from .options import GameOptions
from .registry import Game, RegisteredGame, find_game, game_names
from .views import Detail, rebuild_all

MAX_HANDS = 100
ON_ILLEGAL = ("raise", "forfeit")


class Table:
    """Takes the game options of `glt_env.env`. A table never changes."""

    def __init__(
        self,
        /,
        game: str | Game = "glt",
        num_players: int | None = None,
        num_hands: int | None = None,
        reward: str = "margin",
        on_illegal: str = "raise",
        *,
        game_version: int | None = None,
        **variant: object,
    ) -> None:
        self.source = source = game if isinstance(game, RegisteredGame) else find_game(game)
        self.game = source.name
        self.variant = _checked_variant(source, variant)
        self.changed_variant = {
            name: value for name, value in self.variant.items() if value != source.options[name].default
        }
        self.description = description = source(num_players, self.variant)
        self.setup = setup = description.setup
        self.num_players, self.version, self.row_type = setup.players, description.version, description.row_type
        self.rules_digest = description.rules_digest
        if game_version not in (None, self.version):
            raise ValueError(
                f"this is for version {game_version} of the game {self.game}, but version {self.version} is registered."
                f" Register the rules of version {game_version} to use it."
            )
        self.num_hands = setup.num_hands if num_hands is None else whole_number("num_hands", num_hands, 1, MAX_HANDS)
        _check_totals_fit(setup, self.num_hands)
        self.reward = one_of("reward", reward, REWARDS)
        self.on_illegal = one_of("on_illegal", on_illegal, ON_ILLEGAL)

        self.action_names = (*description.card_names, *(f"bid {bid}" for bid in range(setup.num_bids)))
        self.teams = tuple(tuple(range(first, setup.players, setup.num_teams)) for first in range(setup.num_teams))
        self.history = Layout(description.history_fields())
        self.observation = Layout([*self.history.specs, *description.feature_fields(), *race_fields(setup)])
        self.state = Layout([*self.observation.specs, *description.hidden_fields()])
        self._blank = description.blank_row()
        self._blank["num_hands"], self._blank["reward"] = self.num_hands, REWARDS.index(self.reward)

    def __reduce__(self) -> tuple[object, ...]:
        return _table_with, (self._arguments,)

    def __deepcopy__(self, memo: object) -> "Table":
        return self  # a table never changes

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __str__(self) -> str:
        changes = "".join(f", {name}={value!r}" for name, value in self.changed_variant.items())
        return f"{self.description.title} with {self.num_players} players{changes}"

    @property
    def identity(self) -> dict[str, Any]:
        """The options that decide which observations and moves exist."""
        return {"game": self.game, "num_players": self.num_players, **self.variant}

    @property
    def options(self) -> dict[str, Any]:
        return {**self.identity, "num_hands": self.num_hands, "reward": self.reward, "on_illegal": self.on_illegal}

    @property
    def _arguments(self) -> dict[str, Any]:
        """What makes this table again, even once another game has been registered under its name."""
        return self.options | ({"game": self.source} if isinstance(self.source, RegisteredGame) else {})

    @property
    def _key(self) -> tuple[object, ...]:
        return *self.options.items(), self.version, self.rules_digest, self.setup, self.description.compiled

    def replace(self, **options: Any) -> "Table":
        return Table(**self._arguments | options)

    def plays_like(self, other: "Table") -> bool:
        """Whether an agent for either table can play at the other. An observation shows which way the cards pass."""
        any_pass = {"pass_to": None}
        same_rules = self.identity | any_pass == other.identity | any_pass and self.version == other.version
        return same_rules and self.observation.fields == other.observation.fields

    @property
    def hand_cycle(self) -> int:
        """How many hand numbers it takes to meet every kind of hand equally."""
        passes = max(len(self.setup.pass_cycle), 1)
        numbers = max(self.num_hands, self.setup.num_hands) if self.description.reads_hand_number else 1
        return min(math.ceil(numbers / passes), MAX_HANDS // passes) * passes

    def moves_in_hand(self, number: int) -> int:
        """The moves that real players make in the hand with that number."""
        setup = self.setup
        passes = bool(setup.pass_cycle) and setup.pass_cycle[number % len(setup.pass_cycle)] > 0
        return setup.players * (setup.pass_cards * passes + (setup.num_bids > 0) + setup.hand_size)

    @property
    def steps_per_hand(self) -> int:
        return max(map(self.moves_in_hand, range(max(len(self.setup.pass_cycle), 1))))

    def require_redealing(self) -> None:
        if not self.description.can_redeal:
            raise ValueError(f"{self}: {NOT_REDEALABLE}")

    def adopt(self, rows: Rows) -> None:
        """Point rows that were pickled at this process's copy of the rules."""
        rows["rules"], rows["reporter"] = self._blank["rules"], self._blank["reporter"]

    def legal_masks(self, rows: Rows) -> NDArray[np.bool_]:
        """[rows, actions]: what the player on turn may do."""
        choices = np.arange(self.setup.actions) - rows["first_action"][:, None]
        return np.asarray((choices >= 0) & (rows["legal"][:, None] >> choices.clip(0, 63) & 1 == 1))

    def width(self, detail: Detail) -> int:
        """The number of entries in an observation with that much detail."""
        return (0, self.history.size, self.observation.size)[detail]

    def rows(self, number: int) -> Rows:
        """Rows for games at this table, not yet dealt."""
        return np.frombuffer(bytearray(self._blank.tobytes()) * number, self.row_type)  # `repeat` goes field by field

    def checked_observations(self, observations: ArrayLike, read: Detail = Detail.FULL) -> Bits:
        """A user's rows as int8, with or without their derived features.

        Checking the values costs as much as writing them, so an int8 array is checked only as far as it will be `read`.
        """
        return flag_array("observations", observations, (self.observation.size, self.history.size), self.width(read))

    def rebuild(self, observations: ArrayLike) -> Rows:
        """The public position of each observation, with the observer as player 0 and no other player's cards."""
        flags = self.checked_observations(observations)
        detail = Detail.HISTORY if flags.shape[1] == self.history.size else Detail.FULL
        return self._rebuild(flags, detail, flag_buffer(1, flags.shape[1]))

    def complete(self, observations: ArrayLike) -> Bits:
        """The observations with their derived features. Those that already have them are not copied."""
        flags = self.checked_observations(observations)
        if flags.shape[1] == self.observation.size:
            return flags
        completed = flag_buffer(len(flags), self.observation.size)
        self._rebuild(flags, Detail.FULL, completed)
        return completed

    def position_of(self, observation: Mapping[str, ArrayLike] | ArrayLike) -> Rows:
        """As `rebuild`, for one observation, the dict or its array, which must be from a game of this length."""
        if isinstance(observation, Mapping):
            if "observation" not in observation:
                raise ValueError('an observation is a dict with the key "observation", or the array under that key')
            observation = observation["observation"]
        array = np.asarray(observation)
        if array.ndim != 1:
            raise ValueError(
                f"expected one observation of this table, with shape ({self.observation.size},), not {array.shape}"
            )
        position = self.rebuild(array[np.newaxis])
        hands_done = self.num_hands - int(position["hands_left"][0])
        if hands_done < 0 or (hands_done == 0 and position["totals"].any()):
            raise ValueError(
                f"this observation comes from a longer game than this environment's, which has"
                f" num_hands={self.num_hands}. Use an environment with the same num_hands as the one that gave it."
            )
        return position

    def _rebuild(self, observations: Bits, detail: Detail, rewritten: Bits) -> Rows:
        games = self.rows(len(observations))
        stride = rewritten.shape[1] if len(rewritten) > 1 else 0
        stray = rebuild_all(observations, games, self.rows(1), int(detail), rewritten.reshape(-1), stride)
        if stray >= 0:
            raise ValueError(
                f"observation {stray} cannot occur in {self}. Check that it comes, unchanged, from an environment"
                " with the same options."
            )
        return games


def _check_totals_fit(setup: Setup, hands: int) -> None:
    largest, limit = max(-setup.lowest_score, setup.highest_score) * setup.score_unit, 2 ** (TOTAL_BITS - 1) - 1
    if hands * largest > limit:
        raise ValueError(
            f"with num_hands={hands}, a total could reach {hands * largest:,}, and an observation holds {limit:,} at"
            " most. Play fewer hands, or make the scores and their score_range smaller."
        )


def _checked_variant(game: Game, given: Mapping[str, object]) -> dict[str, OptionValue]:
    of_any_game = {field.name for field in fields(GameOptions)}
    variant = {name: option.default for name, option in game.options.items()}
    for name, value in given.items():
        if value is None and (name in of_any_game or name in variant):
            continue  # None leaves an option unset, so that one set of flags can serve every game
        if name not in variant:
            raise _unknown_option(game, name)
        variant[name] = game.options[name].check(name, value)
    return variant


def _unknown_option(game: Game, name: str) -> ValueError:
    allowed = ["game", "num_players", "num_hands", "reward", "on_illegal", *game.options]
    owners = [f"game={other!r}" for other in game_names() if name in find_game(other).options]
    hint = f" It belongs to {' and '.join(owners)}." if owners else did_you_mean(name, allowed)
    return ValueError(f"{game.title} has no option {name!r}; its options are {', '.join(allowed)}.{hint}")


def _table_with(options: dict[str, Any]) -> Table:
    return Table(**options)
