"""Game records: whole games that are checked against the rules."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import MAX_SEED, as_integer, whole_number
from ..display.names import checked_names
from ..envs import kernels
from ..envs.base import observations_of
from ..envs.illegal import refusal
from ..envs.starts import start_games
from ..games.core.bits import flag_buffer
from ..games.core.row import Games
from ..games.table import Table


@dataclass(frozen=True)
class GameRecord:
    """A game, or the start of one. Making a record plays its moves, so every record obeys the rules."""

    options: Mapping[str, Any]
    """Keyword arguments for `glt_env.env`, with the defaults filled in."""
    deals: Sequence[Sequence[int]]
    """One for each hand that was begun, as `reset` takes them."""
    moves: Sequence[int]
    """The real players' cards, in order of play."""
    agents: Sequence[str]
    """A name for each player."""
    dealer: int | None = None
    """Who dealt the first hand; by default, the last player."""
    hand_scores: Sequence[Sequence[float]] = field(init=False)
    """[finished hands][players], in the game's own points."""

    def __post_init__(self) -> None:
        table = table_for(self.options)
        replay = Replay(table, self.deals, self.dealer)
        settled = {
            "options": {name: value for name, value in table.options.items() if name != "on_illegal"},
            "agents": checked_names(table, self.agents),
            "dealer": int(replay.games["dealer"][0]),
            "deals": tuple(map(tuple, replay.deals[0].tolist())),
        }
        moves = tuple(self.moves)
        hands = -(-len(moves) // (table.num_players * table.setup.hand_size))
        if len(replay.deals[0]) < (needed := min(max(hands, 1), table.num_hands)):
            raise ValueError(f"the moves reach hand {needed}, which has no deal")
        scores = [tuple(hand.scores) for card in moves if (hand := replay.play(card))]
        for name, value in {**settled, "moves": tuple(map(int, moves)), "hand_scores": tuple(scores)}.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_seed(
        cls, options: Mapping[str, Any], seed: int, moves: Iterable[int], agents: Sequence[str]
    ) -> "GameRecord":
        """The game that `glt_env.env(**options).reset(seed=seed)` starts, played with these card ids."""
        table, moves = table_for(options), tuple(moves)
        replay = Replay(table, seed=whole_number("seed", seed, 0, MAX_SEED))
        deals = [replay.deal()]
        for card in moves:
            if replay.play(card) and replay.games["hands_left"][0]:
                deals.append(replay.deal())
        return cls(options, deals, moves, agents)

    @property
    def finished(self) -> bool:
        return bool(len(self.hand_scores) == self.options["num_hands"])


class Paid(NamedTuple):
    """What each player gets at the end of a hand."""

    scores: list[float]
    rewards: list[float]


class Replay:
    """One game stepped straight through the kernels, since making an environment costs more than playing a game."""

    def __init__(self, table: Table, deals: Any = None, dealer: int | None = None, seed: int = 0) -> None:
        self.table, self._moves = table, 0
        self.games: Games
        self.games, self.deals = start_games(
            table, np.array([seed], np.uint64), 0, [{"deals": deals, "dealer": dealer}]
        )
        self._results = np.zeros((2, table.num_players))
        self._view = flag_buffer(table.observation.size + table.setup.cards)

    def deal(self) -> list[int]:
        return list(self.games["deal"][0, : self.table.setup.cards].tolist())

    def observe(self, observation: NDArray[np.int8], mask: NDArray[np.int8]) -> int:
        """Write what the player on turn sees, and return that player."""
        players = self.games["turn"].astype(np.int64)
        observation[:], mask[:] = (array[0] for array in observations_of(self.table, self.games, players))
        return int(players[0])

    def play(self, action: Any) -> Paid | None:
        self._moves += 1
        card, outcome = as_integer(action), kernels.REFUSED
        if card is not None and 0 <= card < self.table.setup.cards:
            outcome = kernels.step_one(self.games, self.deals, card, True, self._results, self._view)
        if outcome == kernels.REFUSED:
            if not self.games["hands_left"][0]:
                raise ValueError(f"move {self._moves}: the game is already over")
            raise refusal(self.table, self.games[0], action, f"move {self._moves}: ")
        if outcome != kernels.PAID:
            return None
        paid = Paid(*self._results.tolist())
        self._results[:] = 0
        return paid


def table_for(options: Any) -> Table:
    if not isinstance(options, Mapping) or not all(isinstance(name, str) for name in options):
        raise ValueError(f"options must map option names to values, not {options!r:.100}")
    for name, value in options.items():
        if name == "self" or not isinstance(value, str | int | float | np.generic | None):
            raise ValueError(f"the option {name!r} cannot be {value!r:.100}")
    return _table(**options)


_table = lru_cache(maxsize=32, typed=True)(Table)


def checked_record(record: object) -> GameRecord:
    if not isinstance(record, GameRecord):
        raise ValueError(f"expected a GameRecord, not {type(record).__name__}")
    return record
