"""Every way that the hidden cards can lie, and how likely each is, given how the players have played."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ..engine.redealing import new_deal_counts
from ..engine.row import Rows
from ..games.table import Table
from . import kernels as world_kernels
from .grouping_kernels import distinct
from .kernels import NO_PLAY
from .models import QUESTIONS_AT_ONCE, Floats, Integers, Model, ask


@dataclass(frozen=True)
class Worlds:
    """Worlds of some positions. A position is a row with its hidden cards left out, as `Table.rebuild` gives."""

    table: Table
    positions: Rows
    owners: Integers
    """[worlds]: each world's position, in ascending order."""
    holdings: Integers
    """[worlds, holders]: each player's hand, and then each face-down card of the stock, as sets of cards."""

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, chosen: slice | Integers | NDArray[np.bool_]) -> "Worlds":
        return Worlds(self.table, self.positions, self.owners[chosen], self.holdings[chosen])

    def rows(self) -> Rows:
        """A whole game for each world."""
        games = self.positions.take(self.owners)
        world_kernels.hand_out(games, self.holdings)
        return games


def count_worlds(positions: Rows) -> Floats:
    """How many worlds fit what player 0 has seen in each position. It takes microseconds, however many they are."""
    counts = np.empty(len(positions))
    world_kernels.count_worlds(positions, new_deal_counts(), counts)
    return counts


def list_worlds(table: Table, positions: Rows) -> Worlds:
    """Every world that fits each position. Player 0's hand may be hidden too. The caller sees that they are few."""
    face_up = min(int(cards).bit_count() for cards in positions["face_up"])
    holders = table.num_players + table.setup.opening + table.setup.face_down - face_up
    taken = np.empty(holders, np.int64)
    total = world_kernels.list_worlds(positions, np.empty(0, np.int64), np.empty((0, holders), np.int64), taken)
    worlds = Worlds(table, positions, np.empty(total, np.int64), np.zeros((total, holders), np.int64))
    world_kernels.list_worlds(positions, worlds.owners, worlds.holdings, taken)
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
    world_kernels.restart(positions, 0, np.zeros(len(positions), np.int64))
    return list_worlds(table, positions)


def arrangements(hand_sizes: Iterable[int], face_down: int) -> int:
    """The ways to deal hands of these sizes and an ordered stock, when any card can lie anywhere."""
    sizes = list(hand_sizes)
    return math.factorial(sum(sizes) + face_down) // math.prod(map(math.factorial, sizes))


def posterior(worlds: Worlds, model: Model, noise: float = 0.0) -> Floats:
    """[worlds]: player 0's beliefs, if the others play as `model`. They sum to 1 in each position.

    They are all zero in a position where the model explains no world. `noise` is as for `likelihoods`.
    """
    in_doubt = np.bincount(worlds.owners)[worlds.owners] > 1
    weights = np.ones(len(worlds))
    weights[in_doubt] = likelihoods(worlds[in_doubt], model, range(1, worlds.table.num_players), noise)
    totals = np.bincount(worlds.owners, weights)[worlds.owners]
    return np.asarray(np.divide(weights, totals, out=weights, where=totals > 0))


def likelihoods(worlds: Worlds, model: Model, players: Iterable[int], noise: float = 0.0) -> Floats:
    """[worlds]: the chance that these players would have played this hand's cards as they did.

    `noise` is the share of their choices that are taken to be uniformly random. A player's choices depend on no other
    hand, so the model is asked about each distinct hand, not about each world.
    """
    chances = np.ones(len(worlds))
    for player in players:
        numbers, firsts = distinct(worlds.owners, worlds.holdings[:, player])
        by_hand = np.empty(len(firsts))
        for start in range(0, len(firsts), QUESTIONS_AT_ONCE):
            part = slice(start, start + QUESTIONS_AT_ONCE)
            by_hand[part] = _chance_of_plays(worlds[firsts[part]], model, player, noise)
        chances *= by_hand[numbers]
    return chances


def _chance_of_plays(worlds: Worlds, model: Model, player: int, noise: float) -> Floats:
    """Replay each world's hand from this player's seat, and multiply the probabilities of the cards that they chose."""
    games = worlds.positions.take(worlds.owners)
    world_kernels.restart(games, player, worlds.holdings[:, player] | games["played_by"][:, player])
    chances = np.ones(len(worlds))
    active, cards = np.arange(len(worlds)), np.full(len(worlds), NO_PLAY, np.int64)
    while True:
        owners = worlds.owners[active]
        world_kernels.replay(games, worlds.positions, owners, player, worlds.table.setup.hand_size, cards)
        going_on = np.flatnonzero((cards != NO_PLAY) & (chances[active] > 0))
        if not going_on.size:
            return chances
        games, active, cards = games.take(going_on), active[going_on], cards[going_on]
        probabilities, legal = ask(model, worlds.table, games)
        chosen = probabilities[np.arange(len(cards)), cards]
        chances[active] *= (1 - noise) * chosen + noise / legal.sum(axis=1)
