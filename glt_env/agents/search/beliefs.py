"""Where the unseen cards lie, and which style the others have, given how they have played this hand.

Weighing worlds by a model of the others follows Rebstock et al. (2019), arXiv:1905.10911.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...engine.redealing import new_deal_counts
from ...engine.row import Rows
from ...games.table import Table
from ...worlds import kernels as world_kernels
from ...worlds.grouping_kernels import distinct
from ...worlds.kernels import NO_PLAY
from ...worlds.listing import count_worlds, list_worlds
from ...worlds.models import Floats, Integers
from ...worlds.sampling import sample_worlds
from . import expert_kernels
from .opponents import Opponents


class Beliefs(NamedTuple):
    """About one position, from player 0's seat."""

    worlds: Rows
    weights: Floats
    """[worlds, styles]: the probability of each pair."""

    def draw(self, count: int, random: np.random.Generator) -> tuple[Rows, Integers]:
        """That many worlds, in random order, and the style that goes with each."""
        chosen = random.permutation(_resample(self.weights.T.ravel(), count, random))
        styles, worlds = np.divmod(chosen, len(self.worlds))
        return self.worlds.take(worlds), styles


def believe(table: Table, position: Rows, opponents: Opponents, most: int, random: np.random.Generator) -> Beliefs:
    """Exact beliefs if at most `most` worlds fit the position, and otherwise that many weighted draws."""
    if count_worlds(position)[0] <= most:
        return exact_beliefs(table, position, list_worlds(table, position).rows(), opponents)
    worlds = sample_worlds(position, most, int(random.bit_generator.random_raw()))
    weights = _priors(len(worlds), opponents)
    # Few draws fit every player at once. But a player's choices depend on no other hand, so settle one hand at a time:
    # weigh by that player's cards, resample, and deal the remaining cards again.
    has_stock = table.setup.face_down > 0
    for player in range(1, table.num_players):
        weights *= _likelihoods(table, position, worlds, player, opponents)
        places_left = table.num_players - 1 - player + has_stock
        if places_left > 1:
            kept = _resample(weights.sum(axis=1), most, random)
            worlds, weights = worlds.take(kept), weights[kept] / weights[kept].sum(axis=1, keepdims=True)
            key = np.uint64(random.bit_generator.random_raw())
            expert_kernels.redeal_after(worlds, player, key, new_deal_counts(), table.rows(1))
    return Beliefs(worlds, weights / weights.sum())


def exact_beliefs(table: Table, position: Rows, worlds: Rows, opponents: Opponents) -> Beliefs:
    """`worlds` must hold each world that fits the position once."""
    weights = _priors(len(worlds), opponents)
    for player in range(1, table.num_players):
        weights *= _likelihoods(table, position, worlds, player, opponents)
    return Beliefs(worlds, weights / weights.sum())


def _priors(worlds: int, opponents: Opponents) -> Floats:
    return np.full((worlds, len(opponents.styles)), [style.prior for style in opponents.styles], np.float64)


def _likelihoods(table: Table, position: Rows, worlds: Rows, player: int, opponents: Opponents) -> Floats:
    """[worlds, styles]: the chance that `player` would have played as they did. Each distinct hand is replayed once."""
    hands = worlds["hands"][:, player] | worlds["played_by"][:, player]
    hand_of_world, firsts = distinct(np.zeros(len(hands), np.int64), hands)
    games = np.repeat(position, len(firsts))
    world_kernels.restart(games, player, hands[firsts])
    choices = list(_past_choices(table, position, games, player))
    chances = np.ones((len(games), len(opponents.styles)))
    if choices:  # all of them in one question, since each call to a model has a cost of its own
        numbers, choosers, cards = zip(*choices, strict=True)
        by_choice = opponents.chances_of(table, np.concatenate(choosers), np.concatenate(cards))
        np.multiply.at(chances, np.concatenate(numbers), by_choice)
    return chances[hand_of_world]


def _past_choices(table: Table, position: Rows, games: Rows, player: int) -> Iterator[tuple[Integers, Rows, Integers]]:
    """Replay the hand in `games`. At each of the player's choices, yield the games' numbers, their rows and cards."""
    active, cards = np.arange(len(games)), np.full(len(games), NO_PLAY, np.int64)
    while True:
        world_kernels.replay(games, position, np.zeros_like(active), player, table.setup.hand_size, cards)
        choosing = np.flatnonzero(cards != NO_PLAY)
        if not choosing.size:
            return
        games, active, cards = games.take(choosing), active[choosing], cards[choosing]
        yield active, games.take(np.arange(len(games))), cards.copy()


def _resample(weights: Floats, count: int, random: np.random.Generator) -> Integers:
    """`count` indices, in proportion to the weights, by systematic resampling."""
    cumulative = weights.cumsum()
    points = (np.arange(count) + random.random()) / count * cumulative[-1]
    return np.asarray(np.minimum(cumulative.searchsorted(points, side="right"), len(weights) - 1))
