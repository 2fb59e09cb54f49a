"""A table: one game with its players and options checked, and all that follows from them."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import did_you_mean, flag_array, one_of, whole_number
from ..engine.bits import Bits, flag_buffer
from ..engine.cards import suits_of
from ..engine.features import race_fields
from ..engine.history import history_fields
from ..engine.layout import Layout
from ..engine.redealing import MAX_ROOM
from ..engine.row import MAX_CARDS, MAX_SEATS, MAX_TRICKS, REWARDS, ROW, Rows, Setup
from .description import OptionValue
from .options import GameOptions
from .registry import GAMES
from .views import Detail, rebuild_all

MAX_HANDS = 100
ON_ILLEGAL = ("raise", "forfeit")


class Table:
    """Takes the game options of `glt_env.env`. A table never changes."""

    row_type = ROW

    def __init__(
        self,
        /,
        game: str = "glt",
        num_players: int | None = None,
        num_hands: int | None = None,
        reward: str = "margin",
        on_illegal: str = "raise",
        **variant: object,
    ) -> None:
        self.game = one_of("game", game, list(GAMES))
        self.variant = _checked_variant(self.game, variant)
        defaults = _checked_variant(self.game, {})
        self.changed_variant = {name: value for name, value in self.variant.items() if value != defaults[name]}
        self.description = description = GAMES[self.game](num_players, self.variant)
        self.setup = description.setup
        self.num_players = self.setup.players
        check_fits_a_row(self.setup)
        self.num_hands = (
            self.setup.num_hands if num_hands is None else whole_number("num_hands", num_hands, 1, MAX_HANDS)
        )
        self.reward = one_of("reward", reward, REWARDS)
        self.on_illegal = one_of("on_illegal", on_illegal, ON_ILLEGAL)
        self.history = Layout(history_fields(self.setup))
        self.observation = Layout([*self.history.specs, *description.feature_fields(), *race_fields(self.setup)])
        self.state = Layout([*self.observation.specs, *description.hidden_fields()])
        self._blank = self._blank_row()

    def __reduce__(self) -> tuple[object, ...]:
        return _table_with, (self.options,)

    def __deepcopy__(self, memo: object) -> "Table":
        return self  # a table never changes

    def __str__(self) -> str:
        changes = "".join(f", {name}={value!r}" for name, value in self.changed_variant.items())
        return f"{self.description.title} with {self.num_players} players{changes}"

    @property
    def identity(self) -> dict[str, Any]:
        """The options that decide which observations and moves exist, and so which policies fit."""
        return {"game": self.game, "num_players": self.num_players, **self.variant}

    @property
    def options(self) -> dict[str, Any]:
        return {**self.identity, "num_hands": self.num_hands, "reward": self.reward, "on_illegal": self.on_illegal}

    def width(self, detail: Detail) -> int:
        """The number of entries in an observation with that much detail."""
        return (0, self.history.size, self.observation.size)[detail]

    def rows(self, number: int) -> Rows:
        """Rows for games at this table, not yet dealt."""
        return np.repeat(self._blank, number)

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

    def _blank_row(self) -> Rows:
        row = np.zeros(1, ROW)
        for name, value in self.setup._asdict().items():
            row[name] = value
        row["num_hands"] = self.num_hands
        row["suits"] = suits_of(self.description.suits)
        row["reward"] = REWARDS.index(self.reward)
        return row


def check_fits_a_row(setup: Setup) -> None:
    """Compiled code checks no bounds, so a game that is too large for it must never be dealt."""
    limits = {
        "seats": (setup.seats, MAX_SEATS),
        "cards": (setup.cards, MAX_CARDS),
        "cards in a hand": (setup.hand_size, min(MAX_TRICKS, MAX_ROOM)),
        "face-down cards": (setup.face_down, MAX_ROOM),
    }
    for name, (number, limit) in limits.items():
        if number > limit:
            raise ValueError(f"this table has {number} {name}, but the engine has room for only {limit}")


def _checked_variant(game: str, given: Mapping[str, object]) -> dict[str, OptionValue]:
    own = GAMES[game].options
    of_any_game = {field.name for field in fields(GameOptions)}
    variant = {name: option.default for name, option in own.items()}
    for name, value in given.items():
        if value is None and name in of_any_game:
            continue  # None leaves an option unset, so that one set of flags can serve every game
        if name not in own:
            raise _unknown_option(game, name)
        variant[name] = own[name].check(name, value)
    return variant


def _unknown_option(game: str, name: str) -> ValueError:
    allowed = ["game", "num_players", "num_hands", "reward", "on_illegal", *GAMES[game].options]
    owners = [f"game={other.name!r}" for other in GAMES.values() if name in other.options]
    hint = f" It belongs to {' and '.join(owners)}." if owners else did_you_mean(name, allowed)
    return ValueError(f"{GAMES[game].title} has no option {name!r}; its options are {', '.join(allowed)}.{hint}")


def _table_with(options: dict[str, Any]) -> Table:
    return Table(**options)
