"""Every way that the hidden cards can lie."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import cast

import numpy as np

from ..engine.arrays import Integers
from ..engine.redealing import new_deal_counts
from ..engine.row import NOBODY, Rows
from ..games.table import Table
from . import kernels
from .sampling import CHECKED_AT_ONCE, fit_the_play, need_checking


@dataclass(frozen=True)
class Worlds:
    """Worlds of some positions. A position is a row with its hidden cards left out, as `Table.rebuild` gives."""

    table: Table
    positions: Rows
    owners: Integers
    """[worlds]: each world's position, in ascending order."""
    holdings: Integers | Rows
    """[worlds, holders + 1], as `kernels` describes; or else a whole row for each world."""
    are_drawn: bool = False
    """Whether they are a sample, and not a full list."""

    @classmethod
    def drawn(cls, table: Table, position: Rows, games: Rows) -> "Worlds":
        return cls(table, position, np.zeros(len(games), np.int64), games, are_drawn=True)

    @classmethod
    def seen(cls, table: Table, positions: Rows) -> "Worlds":
        """Each position as it is, for weighing player 0's own moves."""
        return cls(table, positions, np.arange(len(positions)), positions)

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, chosen: slice | Integers) -> "Worlds":
        indices = np.arange(*chosen.indices(len(self))) if isinstance(chosen, slice) else chosen
        return replace(self, owners=self.owners[indices], holdings=self.holdings.take(indices, axis=0))

    def rows(self) -> Rows:
        """A whole game for each world."""
        if self.holdings.dtype.names:
            return cast(Rows, self.holdings).take(np.arange(len(self)))
        games = self.positions.take(self.owners)
        kernels.hand_out(games, cast(Integers, self.holdings))
        return games

    def hands(self) -> Integers:
        """[worlds, players]"""
        holdings = cast(Rows, self.holdings)["hands"] if self.holdings.dtype.names else self.holdings
        return np.asarray(holdings[:, : self.table.num_players], np.int64)


def count_worlds(position: Rows, with_picks: bool = True) -> float:
    """How many worlds fit what player 0 has seen; or, if they `need_checking`, the most. It takes microseconds."""
    return kernels.count_worlds(position, with_picks, new_deal_counts())


def list_worlds(table: Table, positions: Rows, with_picks: bool = True) -> Worlds:
    """Every world that fits each position. Player 0's hand may be hidden too. The caller sees that they are few."""
    face_up = min(int(cards).bit_count() for cards in positions["face_up"])
    holders = table.num_players + table.setup.opening + table.setup.face_down - face_up
    taken = np.empty(holders, np.int64)
    total = kernels.list_worlds(positions, with_picks, np.empty(0, np.int64), np.empty((0, 0), np.int64), taken)
    owners, holdings = np.empty(total, np.int64), np.zeros((total, holders + 1), np.int64)
    kernels.list_worlds(positions, with_picks, owners, holdings, taken)
    worlds = Worlds(table, positions, owners, holdings)
    if not (total and need_checking(positions)):
        return worlds
    fits = [fit_the_play(worlds[start : start + CHECKED_AT_ONCE].rows()) for start in range(0, total, CHECKED_AT_ONCE)]
    return worlds[np.flatnonzero(np.concatenate(fits))]


def list_deals(table: Table, number: int = 0) -> Worlds:
    """Every deal of the hand with that number, with the last player dealing, in a position for each face-up set."""
    setup = table.setup
    openings = list(combinations(range(setup.cards), setup.opening + setup.shows_dealers_card))
    positions = table.rows(len(openings))
    stock = setup.players * setup.hand_size  # the dealer's last card lies just before it
    positions["deal"][:, stock - setup.shows_dealers_card : stock + setup.opening] = openings
    positions["dealer"] = setup.players - 1
    positions["hands_left"], positions["number"] = table.num_hands, number
    kernels.restart(positions, NOBODY)
    positions["lacks"] = 0  # anyone may hold the opening card
    return list_worlds(table, positions)
