"""A table: one game with its options checked, and all that follows from them."""

import math
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._checks import did_you_mean, flag_array, one_of, whole_number
from . import kernels
from .catalog import GAMES
from .core.bits import flag_buffer
from .core.description import FieldSpec
from .core.row import REWARDS, ROW, Games
from .options import GameOptions
from .views import observation_specs, state_specs

MAX_HANDS = 100


class Field(NamedTuple):
    """Where a field lies: `array[..., field.slice].reshape(*array.shape[:-1], *field.shape)`."""

    slice: slice
    shape: tuple[int, ...]


class Layout:
    """The fields of a flat array, in order. A field with no entries at this table is left out."""

    def __init__(self, specs: Sequence[FieldSpec]) -> None:
        self.specs = [spec for spec in specs if math.prod(spec.shape)]
        self.fields: dict[str, Field] = {}
        self.groups: dict[str, tuple[str, ...]] = {}
        self.size = 0
        for name, shape, group, _ in self.specs:
            start, self.size = self.size, self.size + math.prod(shape)
            self.fields[name] = Field(slice(start, self.size), shape)
            self.groups[group] = (*self.groups.get(group, ()), name)


class Table:
    def __init__(
        self,
        game: str = "glt",
        num_players: int | None = None,
        num_hands: int | None = None,
        reward: str = "margin",
        on_illegal: str = "raise",
        **variant: Any,
    ) -> None:
        names = [description.name for description in GAMES]
        self.game = one_of("game", game, names)
        self.game_id = names.index(game)
        self.description = description = GAMES[self.game_id]
        sizes = description.table_sizes
        self.num_players = whole_number(
            f"num_players for {description.title}",
            description.default_players if num_players is None else num_players,
            min(sizes),
            max(sizes),
        )
        self.variant = self._checked_variant(variant)
        self.setup = description.setup(self.num_players, self.variant)
        self.num_hands = (
            self.setup.num_hands if num_hands is None else whole_number("num_hands", num_hands, 1, MAX_HANDS)
        )
        self.reward = one_of("reward", reward, REWARDS)
        self.on_illegal = one_of("on_illegal", on_illegal, ("raise", "forfeit"))
        self.observation = Layout(observation_specs(description, self.setup))
        self.state = Layout(state_specs(description, self.setup))
        self._blank = self._blank_row()

    def __reduce__(self) -> tuple[Any, ...]:
        return _table_with, (self.options,)

    def __str__(self) -> str:
        variant = "".join(f", {name}={value!r}" for name, value in self.variant.items())
        return f"{self.description.title} with {self.num_players} players{variant}"

    @property
    def identity(self) -> dict[str, Any]:
        """The options that decide which observations and moves exist, and so which policies fit."""
        return {"game": self.game, "num_players": self.num_players, **self.variant}

    @property
    def options(self) -> dict[str, Any]:
        return {**self.identity, "num_hands": self.num_hands, "reward": self.reward, "on_illegal": self.on_illegal}

    def rows(self, number: int) -> Games:
        """Rows for games at this table, not yet dealt."""
        return np.repeat(self._blank, number)

    def rebuild(self, observations: ArrayLike) -> Games:
        """The public position of each observation, with the observer as player 0 and no other player's cards."""
        flags = flag_array("observations", observations, self.observation.size)
        games = self.rows(len(flags))
        stray = kernels.rebuild_all(flags, games, self.rows(1), flag_buffer(self.observation.size))
        if stray >= 0:
            raise ValueError(f"observation {stray} is no position of {self}")
        return games

    def _blank_row(self) -> Games:
        row = np.zeros(1, ROW)
        for name, value in self.setup._replace(num_hands=self.num_hands)._asdict().items():
            row[name] = value
        row["game_id"] = self.game_id
        row["score_unit"] = self.description.score_unit
        row["reward"] = REWARDS.index(self.reward)
        for index, (name, values) in enumerate(self.description.variants.items()):
            row["variant"][0, index] = values.index(self.variant[name])
        return row

    def _checked_variant(self, given: dict[str, Any]) -> dict[str, bool | str]:
        variants = self.description.variants
        # None leaves an option unset, so that one set of flags can serve every game.
        unset = {field.name for field in fields(GameOptions) if given.get(field.name) is None}
        given = {name: value for name, value in given.items() if name not in unset}
        for name in given.keys() - variants.keys():
            allowed = ["game", "num_players", "num_hands", "reward", "on_illegal", *variants]
            owners = [f"game={other.name!r}" for other in GAMES if name in other.variants]
            hint = f" It belongs to {' and '.join(owners)}." if owners else did_you_mean(name, allowed)
            raise ValueError(
                f"{self.description.title} has no option {name!r}; its options are {', '.join(allowed)}.{hint}"
            )
        return {name: one_of(name, given.get(name, values[0]), values) for name, values in variants.items()}


def _table_with(options: dict[str, Any]) -> Table:
    return Table(**options)
