"""The owner of a table's rows. Environments, adapters, search and records all step their games through it."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import as_integer, integer_array, is_list
from ..display.names import NameParser, parser_for
from ..engine.arrays import Flags, Integers
from ..engine.bits import Bits, flag_buffer
from ..engine.jit import entry_point
from ..engine.row import Row, Rows, legal_actions
from ..games.flow import Deals
from ..games.table import Table
from ..games.views import Detail
from . import kernels
from .illegal import refusal
from .kernels import MOVED, NO_MOVE, REFUSED
from .starts import next_seeds, no_deals, start_games
from .step import Step, empty_step, view_of


class Simulator:
    """Some games at one table. Its arguments must be checked already, apart from seeds, reset options and actions."""

    def __init__(self, table: Table, rows: Rows, deals: Deals | None = None) -> None:
        self.table = table
        self._reused: dict[Detail, Step] = {}
        self._everyone = np.ones(len(rows), np.bool_)
        self._hold(rows, no_deals(table) if deals is None else deals)

    def _hold(self, rows: Rows, deals: Deals) -> None:
        # An unpickled array can lie in read-only memory, where a kernel's first write would end the process.
        self.rows: Rows = rows if rows.flags.carray else rows.copy()
        self.deals: Deals = deals if deals.flags.carray else deals.copy()
        """[games or 1, hands, cards]: the deals that the user chose."""

    @classmethod
    def start(
        cls, table: Table, seeds: NDArray[np.uint64], episodes: ArrayLike = 0, options: Sequence[object] = (None,)
    ) -> Self:
        """A new game for each seed. `options` has the reset options of each game, or one entry for all."""
        return cls(table, *start_games(table, seeds, episodes, options))

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickled, (type(self), self.table, self._rows_to_pickle(), self.deals)

    def _rows_to_pickle(self) -> Rows:
        """An address means nothing in another process."""
        rows = self.rows.copy()
        if self.table.description.rulebook:
            rows["rules"] = 0
        return rows

    def __len__(self) -> int:
        return len(self.rows)

    def copy(self) -> Self:
        return type(self)(self.table, self.rows.copy(), self.deals)

    def take(self, indices: NDArray[np.integer[Any]]) -> "Simulator":
        """An independent copy of some of the games."""
        deals = self.deals[indices] if len(self.deals) > 1 else self.deals
        return Simulator(self.table, self.rows.take(indices), deals)

    def reset(self, seed: object, options: Sequence[object]) -> None:
        """Start new games, as a user's `reset` asks. If that raises, nothing has changed."""
        seeds, episodes, unseeded = next_seeds(self.rows, seed)
        rows, deals = start_games(self.table, seeds, episodes, options)
        rows["unseeded"] = unseeded
        self._hold(rows, deals)

    def restart(self, chosen: Flags) -> None:
        """Move the chosen games on to their next episode."""
        kernels.restart(self.rows, self.deals, chosen)

    def observe(self, players: Integers | None = None, detail: Detail = Detail.FULL) -> tuple[Bits, Bits]:
        """What `players[i]` sees in game i, and their mask. By default, the player on turn."""
        observations = flag_buffer(len(self), self.table.width(detail))
        masks = flag_buffer(len(self), self.table.setup.actions)
        observers = self.rows["turn"].astype(np.int64) if players is None else players
        kernels.observe(self.rows, observers, int(detail), observations.reshape(-1), masks.reshape(-1))
        return observations, masks

    def states(self) -> Bits:
        """[games, state features]: the whole positions, hidden cards included."""
        states = flag_buffer(len(self), self.table.state.size)
        kernels.states(self.rows, states.reshape(-1))
        return states

    @cached_property
    def _parser(self) -> NameParser:
        return parser_for(self.table)

    def number_of(self, action: object, game: int = 0) -> int | None:
        """The action that an id or a name stands for in one of the games, or None. It need not be legal."""
        if not isinstance(action, str):
            return as_integer(action)
        readings = self._parser.readings(action)
        if len(readings) > 1:
            legal = legal_actions(self.rows[game])
            readings = sorted(readings, key=lambda reading: reading not in legal)
        return readings[0] if readings else None

    def numbers_of(self, actions: object) -> Integers:
        """A user's action for each game, by id or by name, as the array that `step` takes."""
        is_numeric = isinstance(actions, np.ndarray) and actions.dtype.kind not in "UO"
        if not is_numeric and is_list(actions) and len(actions) == len(self) and _has_names(actions):
            numbers = [self.number_of(action, game) for game, action in enumerate(actions)]
            if None in numbers:
                game = numbers.index(None)
                raise refusal(self.table, self.rows[game], actions[game], f"In game {game}, ")
            actions = numbers
        return integer_array("actions", actions, len(self))

    def step(
        self,
        actions: Integers,
        active: Flags | None = None,
        *,
        forfeits: bool = False,
        autoreset: bool = False,
        skip_forced: bool = False,
        detail: Detail = Detail.FULL,
        reuse: bool = False,
    ) -> Step:
        """Move in each active game. If one is refused, no game has changed.

        Args:
            forfeits: an illegal action ends its game, instead of being refused.
            reuse: overwrite the arrays of the last step that did the same, instead of making new ones.
        """
        step = self._reused.get(detail) if reuse else None
        if step is None:
            step = empty_step(self.table, len(self), detail)
        refused = kernels.step_many(
            self.rows,
            self.deals,
            actions,
            self._everyone if active is None else active,
            forfeits,
            autoreset,
            skip_forced,
            int(detail),
            step.observation.reshape(-1),
            step.action_mask.reshape(-1),
            step.player,
            step.rewards,
            step.done,
            step.hand_done,
            step.hand_scores,
            step.moves,
        )
        if refused >= 0:
            raise refusal(self.table, self.rows[refused], actions[refused], f"In game {refused}, ")
        if not reuse:
            return step
        self._reused[detail] = step
        return view_of(step)

    def current(self, detail: Detail = Detail.FULL, reuse: bool = False) -> Step:
        """The games as they stand, with no move made and nothing paid."""
        return self.step(np.zeros(len(self), np.int64), ~self._everyone, detail=detail, reuse=reuse)


def _has_names(actions: Sequence[object]) -> bool:
    return any(issubclass(kind, str) for kind in set(map(type, actions)))


def _unpickled(kind: type[Simulator], table: Table, rows: Rows, *rest: Any) -> Simulator:
    rows = rows.copy()  # an unpickled array can lie in read-only memory
    table.adopt(rows)
    return kind(table, rows, *rest)


class Payout(NamedTuple):
    """What each player gets at the end of a hand, or for a forfeit."""

    scores: list[float]
    rewards: list[float]


class OneGame(Simulator):
    """A single game, with a faster way to make one move.

    With a `detail`, `play` also writes the next player's view while it is in compiled code anyway. Such a game must
    be changed only by `play` and `reset`.
    """

    def __init__(self, table: Table, rows: Rows, deals: Deals | None = None, detail: Detail = Detail.NONE) -> None:
        self._detail, self._actions = int(detail), table.setup.actions
        self._turn_at, self._hands_left_at = (table.row_type.fields[name][1] for name in ("turn", "hands_left"))  # type: ignore[index]
        self._step_one = _unchecked_step_one(table.row_type)
        self._results = np.zeros((2, table.num_players))  # a finished hand's scores, and the rewards
        self._view = flag_buffer(table.width(detail) + self._actions)
        self._observation, self._mask = self._view[: -self._actions], self._view[-self._actions :]
        super().__init__(table, rows, deals)

    def _hold(self, rows: Rows, deals: Deals) -> None:
        super()._hold(rows, deals)
        self._bytes = self.rows.view(np.int8).data  # far quicker to read than a field of the array
        if self._detail:
            self._step_one(self.rows, self.deals, NO_MOVE, False, self._detail, self._results, self._view)

    @classmethod
    def start(
        cls,
        table: Table,
        seeds: NDArray[np.uint64],
        episodes: ArrayLike = 0,
        options: Sequence[object] = (None,),
        detail: Detail = Detail.NONE,
    ) -> Self:
        return cls(table, *start_games(table, seeds, episodes, options), detail)

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickled, (type(self), self.table, self._rows_to_pickle(), self.deals, Detail(self._detail))

    def copy(self) -> Self:
        return type(self)(self.table, self.rows.copy(), self.deals, Detail(self._detail))

    @property
    def row(self) -> Row:
        row: Row = self.rows[0]
        return row

    @property
    def turn(self) -> int:
        return self._bytes[self._turn_at]

    @property
    def over(self) -> bool:
        return self._bytes[self._hands_left_at] == 0

    def check(self, action: object) -> int:
        """The action as an integer. Raises IllegalActionError unless the player on turn may take it."""
        number = self.number_of(action)
        if number is None or number not in legal_actions(self.row):
            raise refusal(self.table, self.row, action if number is None else number)
        return number

    def play(self, action: object, forfeits: bool = False) -> Payout | None:
        """Move for the player on turn. With `forfeits`, an illegal one ends the game instead of raising."""
        number = action if type(action) is int else self.number_of(action)
        if number is None or not 0 <= number < self._actions:
            raise refusal(self.table, self.row, action)
        outcome = self._step_one(self.rows, self.deals, number, forfeits, self._detail, self._results, self._view)
        if outcome == MOVED:
            return None
        if outcome == REFUSED:
            raise refusal(self.table, self.row, number)
        payout = Payout(*self._results.tolist())
        self._results.fill(0)
        return payout

    def view(self) -> tuple[Bits, Bits]:
        """The observation and mask of the player on turn, in this game's detail or, if it has none, in full."""
        if self._detail:
            return self._observation.copy(), self._mask.copy()
        observations, masks = self.observe()
        return observations[0], masks[0]

    def after(self, action: int, deal_next: bool = False) -> "OneGame":
        """A copy after a legal action. Without `deal_next`, a finished hand is scored but stays on the table."""
        after = OneGame(self.table, self.rows.copy(), self.deals)
        after.rows["chosen_deals"] = min(self.row["chosen_deals"], self.deals.shape[1])  # a lone row comes without them
        if after.play(action) is None or deal_next or after.over:
            return after
        after = OneGame(self.table, self.rows.copy(), self.deals)
        after.rows["hands_left"] = 1  # so that no new hand is dealt
        after.play(action)
        after.rows["hands_left"] = self.row["hands_left"]
        return after


@cache
def _unchecked_step_one(
    row_type: np.dtype[np.void],
) -> Callable[[Rows, Deals, int, bool, int, NDArray[np.float64], Bits], int]:
    """The kernel without Numba's check of its arguments' types, which costs more than a move."""
    examples = (np.zeros(1, row_type), np.zeros((1, 1, 1), np.int8), 0, False, 0, np.zeros((2, 2)), flag_buffer(1))
    return entry_point(kernels.step_one, *examples)
