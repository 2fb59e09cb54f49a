"""Game records: whole games that are checked against the rules."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from .._checks import MAX_SEED, as_integer, whole_number
from ..display.names import checked_names
from ..envs.illegal import IllegalActionError, refusal
from ..envs.simulator import OneGame, Payout
from ..games.table import Table


@dataclass(frozen=True, repr=False)
class GameRecord:
    """A game, or the start of one, which can be replayed without a seed or an agent.

    Making a record plays its moves through the rules, so an illegal game cannot be recorded.
    """

    options: Mapping[str, Any]
    """Keyword arguments for `glt_env.env`, with the defaults filled in."""
    deals: Sequence[Sequence[int]]
    """One deal for each hand that was begun, in the form that `reset` takes."""
    moves: Sequence[int]
    """The card ids that the real players played, in order. The Dummy's follow from the rules."""
    agents: Sequence[str]
    """A name for each player. Names are only ever shown, and never loaded as agents."""
    dealer: int | None = None
    """Who dealt the first hand. By default, the last player."""
    hand_scores: Sequence[Sequence[float]] = field(init=False)
    """[finished hands][players], in the game's own points."""

    def __post_init__(self) -> None:
        table = table_for(self.options)
        game = start_game(table, deals=self.deals, dealer=self.dealer)
        agents = checked_names(table, self.agents)
        dealer = int(game.rows["dealer"][0])
        deals = tuple(map(tuple, game.deals[0].tolist()))
        moves = tuple(self.moves)
        last_hand = _hands_reached(table, len(moves))
        if len(deals) < last_hand:
            raise ValueError(f"the moves reach hand {last_hand}, which has no deal")
        payouts = [_play(game, card, number) for number, card in enumerate(moves, 1)]
        settled = {
            "options": {name: value for name, value in table.options.items() if name != "on_illegal"},
            "deals": deals,
            "moves": tuple(map(int, moves)),
            "agents": agents,
            "dealer": dealer,
            "hand_scores": tuple(tuple(payout.scores) for payout in payouts if payout),
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_seed(
        cls, options: Mapping[str, Any], seed: int, moves: Iterable[int], agents: Sequence[str]
    ) -> "GameRecord":
        """The game that `glt_env.env(**options).reset(seed=seed)` starts, played with these card ids."""
        moves = tuple(moves)
        game = start_game(table_for(options), seed=whole_number("seed", seed, 0, MAX_SEED))
        deals = [_current_deal(game)]
        for number, card in enumerate(moves, 1):
            if _play(game, card, number) and not game.over:
                deals.append(_current_deal(game))
        return cls(options, deals, moves, agents)

    @property
    def finished(self) -> bool:
        """Whether the record goes on to the end of the game."""
        return bool(len(self.hand_scores) == self.options["num_hands"])

    def __repr__(self) -> str:
        totals = [sum(scores[player] for scores in self.hand_scores) for player in range(len(self.agents))]
        players = ", ".join(f"{name!r} {total:.4g}" for name, total in zip(self.agents, totals, strict=True))
        hands = f"{len(self.hand_scores)} of {self.options['num_hands']} hands"
        return f"<GameRecord of {table_for(self.options)}: {hands}, {len(self.moves)} moves; {players}>"


def checked_record(record: object) -> GameRecord:
    if not isinstance(record, GameRecord):
        raise ValueError(f"expected a GameRecord, not {type(record).__name__}")
    return record


def start_game(
    table: Table, *, seed: int = 0, deals: Sequence[Sequence[int]] | None = None, dealer: int | None = None
) -> OneGame:
    """A game without an environment around it, since making an environment costs more than playing a game."""
    return OneGame.start(table, np.array([seed], np.uint64), options=[{"deals": deals, "dealer": dealer}])


def table_for(options: object) -> Table:
    """The table that the options describe. Records with equal options share one."""
    if not isinstance(options, Mapping) or not all(isinstance(name, str) for name in options):
        raise ValueError(f"options must map option names to values, not {options!r:.100}")
    if "self" in options:  # it would clash with the constructor's own first parameter
        raise ValueError("there is no game option 'self'")
    return _table(**{name: _hashable(name, value) for name, value in options.items()})


_table = lru_cache(maxsize=32, typed=True)(Table)


def _hashable(name: str, value: object) -> object:
    """An option's value as a key for the cache of tables. A list of whole numbers becomes a tuple."""
    if isinstance(value, str | int | float | np.generic | None):
        return value
    if isinstance(value, list | tuple) and None not in map(as_integer, value):
        return tuple(value)
    raise ValueError(f"the option {name!r:.40} cannot be {value!r:.100}")


def _hands_reached(table: Table, moves: int) -> int:
    """The hand, from 1, in which the last of that many moves is played."""
    moves_per_hand = table.num_players * table.setup.hand_size
    return min(max(moves - 1, 0) // moves_per_hand + 1, table.num_hands)


def _play(game: OneGame, card: int, number: int) -> Payout | None:
    """Play a record's move, which has this number in any error."""
    if game.over:
        raise ValueError(f"move {number}: the game is already over")
    try:
        return game.play(card)
    except IllegalActionError:
        raise refusal(game.table, game.row, card, where=f"move {number}: ") from None


def _current_deal(game: OneGame) -> list[int]:
    return list(game.rows["deal"][0, : game.table.setup.cards].tolist())
