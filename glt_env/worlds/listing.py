"""Every way that the hidden cards can lie."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..engine.arrays import Flags, Integers
from ..engine.redealing import new_deal_counts
from ..engine.row import Rows
from ..games.table import Table
from . import kernels


@dataclass(frozen=True)
class Worlds:
    """Worlds of some positions. A position is a row with its hidden cards left out, as `Table.rebuild` gives."""

    table: Table
    positions: Rows
    owners: Integers
    """[worlds]: each world's position, in ascending order."""
    holdings: Integers
    """[worlds, holders]: each player's hand, and then each face-down card of the stock, as sets of cards."""

    @classmethod
    def of(cls, table: Table, position: Rows, games: Rows) -> "Worlds":
        """Whole games of one position, for weighing. It leaves out the stock, so it cannot give the rows back."""
        return cls(table, position, np.zeros(len(games), np.int64), games["hands"][:, : table.num_players].copy())

    @classmethod
    def seen(cls, table: Table, positions: Rows) -> "Worlds":
        """Each position as it is, for weighing player 0's own moves."""
        return cls(table, positions, np.arange(len(positions)), positions["hands"][:, :1].copy())

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, chosen: slice | Integers | Flags) -> "Worlds":
        return Worlds(self.table, self.positions, self.owners[chosen], self.holdings[chosen])

    def rows(self) -> Rows:
        """A whole game for each world."""
        games = self.positions.take(self.owners)
        kernels.hand_out(games, self.holdings)
        return games


def count_worlds(position: Rows) -> float:
    """How many worlds fit what player 0 has seen. It takes microseconds, however many they are."""
    return kernels.count_worlds(position, new_deal_counts())


def list_worlds(table: Table, positions: Rows) -> Worlds:
    """Every world that fits each position. Player 0's hand may be hidden too. The caller sees that they are few."""
    face_up = min(int(cards).bit_count() for cards in positions["face_up"])
    holders = table.num_players + table.setup.opening + table.setup.face_down - face_up
    taken = np.empty(holders, np.int64)
    total = kernels.list_worlds(positions, np.empty(0, np.int64), np.empty((0, holders), np.int64), taken)
    worlds = Worlds(table, positions, np.empty(total, np.int64), np.zeros((total, holders), np.int64))
    kernels.list_worlds(positions, worlds.owners, worlds.holdings, taken)
    return worlds


def list_deals(table: Table) -> Worlds:
    """Every deal of a game's first hand, with the last player dealing. Each set of opening cards is one position."""
    setup = table.setup
    openings = list(combinations(range(setup.cards), setup.opening))
    positions = table.rows(len(openings))
    stock = setup.players * setup.hand_size
    positions["deal"][:, stock : stock + setup.opening] = openings
    positions["dealer"] = setup.players - 1
    positions["hands_left"] = table.num_hands
    kernels.restart(positions, 0, np.zeros(len(positions), np.int64))
    return list_worlds(table, positions)
