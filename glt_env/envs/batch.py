"""Many games of one table, stepped together."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import MAX_BATCH_SIZE, integer_array, is_list, kernel_array, one_of, plain_array, whole_number
from ..engine.bits import Bits
from ..games.table import Table
from .base import TableEnv, simulator_of
from .fixed import fixed
from .simulator import Simulator
from .starts import unseeded_rows
from .step import Step as Step
from .watching import Watcher

StartOptions = Mapping[str, Any] | None


class BatchEnv(TableEnv):
    """Many games of one table, which step in a single call. Make one with `glt_env.batch_env`."""

    def __init__(
        self, table: Table, num_games: int, autoreset: bool = True, copy: bool = True, features: bool = True
    ) -> None:
        super().__init__(table, features)
        self._num_games = whole_number("num_games", num_games, 1, MAX_BATCH_SIZE)
        self.autoreset, self.copy = autoreset, copy
        self.observation_space = self._observation_space()
        self.action_space = self._action_space()

    @fixed
    def num_games(self) -> int:
        """The number of games, which `len` gives too."""
        return self._num_games

    @property
    def autoreset(self) -> bool:
        """Whether a finished game starts again in the same step. It can be changed at any time."""
        return self._autoreset

    @autoreset.setter
    def autoreset(self, value: bool) -> None:
        self._autoreset = one_of("autoreset", value, (True, False))

    @property
    def copy(self) -> bool:
        """Whether each step returns new arrays, instead of overwriting the last ones. It can be changed at any time."""
        return self._copy

    @copy.setter
    def copy(self, value: bool) -> None:
        self._copy = one_of("copy", value, (True, False))

    @property
    def on_illegal(self) -> str:
        """What an illegal action does: "raise" or "forfeit". It can be changed at any time."""
        return self._table.on_illegal

    @on_illegal.setter
    def on_illegal(self, value: str) -> None:
        self._table = self._table.replace(on_illegal=value)

    def __len__(self) -> int:
        return self._num_games

    def __getitem__(self, indices: ArrayLike | slice) -> "BatchEnv":
        """An independent copy of some games, chosen as in NumPy. An index may repeat."""
        chosen = np.atleast_1d(np.arange(len(self))[indices])  # type: ignore[index]
        if chosen.ndim != 1 or not chosen.size:
            raise ValueError(f"a batch is a flat list of one game or more, but these indices give shape {chosen.shape}")
        batch = BatchEnv(self._table, len(chosen), self.autoreset, self.copy, self.features)
        batch._simulator = simulator_of(self).take(chosen)
        return batch

    def _summary(self) -> list[str]:
        table, *options = super()._summary()
        return [f"{len(self):,} game{'s' * (len(self) > 1)} of {table}", *options]

    def _repr_png_(self) -> bytes | None:
        """A notebook shows a batch of one, such as `batch[3]`, as a picture."""
        return Watcher(self._simulator).png() if self._simulator is not None and len(self) == 1 else None

    def reset(self, seed: ArrayLike | None = None, options: StartOptions | Sequence[StartOptions] = None) -> Step:
        """Start new games.

        Args:
            seed: game i gets `seed + i` or, from a list, `seed[i]`. A game that is given None goes on to the next
                game of its last seed, or is dealt at random if it never had one.
            options: the first `"deals"`, `"dealer"` and `"hand"` number: one dict for all games, or one for each.
        """
        if not is_list(options):
            for_each_game: Sequence[object] = [options]
        elif len(options) == len(self):
            for_each_game = options
        else:
            raise ValueError(f"options has {len(options)} entries for {len(self)} games")
        simulator = self._simulator or Simulator(self._table, unseeded_rows(self._table, len(self)))
        simulator.reset(seed, for_each_game)
        self._simulator = simulator
        return self.current()

    def step(self, actions: ArrayLike, active: ArrayLike | None = None, skip_forced: bool = False) -> Step:
        """Make a move in each game.

        Args:
            actions: [games], the action of each game's player on turn, by id or by name.
            active: [games] booleans. A game where this is False stays as it is, whatever its action.
            skip_forced: each game then plays on until someone has a choice, or the hand ends.
        """
        simulator = simulator_of(self)
        numbers = simulator.numbers_of(actions)
        flags = None
        if active is not None:
            flags = plain_array("active", active)
            if flags.shape != (len(self),) or flags.dtype != np.bool_:
                raise ValueError(f"active must be {len(self)} booleans, not {flags.dtype} with shape {flags.shape}")
            flags = kernel_array(flags, np.bool_)
        return simulator.step(
            numbers,
            flags,
            forfeits=self.on_illegal == "forfeit",
            autoreset=self._autoreset,
            skip_forced=bool(skip_forced),
            detail=self._detail,
            reuse=not self._copy,
        )

    def current(self) -> Step:
        """The games as they stand, with no move made and nothing paid."""
        return simulator_of(self).current(self._detail, reuse=not self._copy)

    def observe(self, players: ArrayLike) -> Bits:
        """[games, features]: what `players[i]` sees in game i. One number stands for that player in every game."""
        seats = integer_array("players", [players] * len(self) if np.ndim(players) == 0 else players, len(self))
        if seats.min() < 0 or seats.max() >= self.num_players:
            raise ValueError(f"players must be from 0 to {self.num_players - 1}, not {seats.min()} to {seats.max()}")
        return simulator_of(self).observe(seats, self._detail)[0]

    def state(self) -> Bits:
        """[games, state features]: the whole positions, hidden cards included."""
        return simulator_of(self).states()


def batch_holding(simulator: Simulator, autoreset: bool = False, copy: bool = True, features: bool = True) -> BatchEnv:
    """The public face of some games that have already started."""
    batch = BatchEnv(simulator.table, len(simulator), autoreset, copy, features)
    batch._simulator = simulator
    return batch


def batch_env(
    num_games: int,
    game: str = "glt",
    num_players: int | None = None,
    *,
    autoreset: bool = True,
    copy: bool = True,
    features: bool = True,
    **game_options: Any,
) -> BatchEnv:
    """Many games that step in one call. It takes the game options of `env`.

    Args:
        num_games: the number of games in the batch.
        autoreset: restart a finished game in the same step. Otherwise it stays finished, and pays zero.
        copy: return new arrays from each step. Otherwise the next step overwrites them, which is faster.
        features: with False, an observation holds only its history fields, which is faster and loses no information.
    """
    return BatchEnv(Table(game, num_players, **game_options), num_games, autoreset, copy, features)
