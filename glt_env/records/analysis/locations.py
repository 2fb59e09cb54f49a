"""Where a player should believe that the unseen cards lie."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...engine.arrays import Floats
from ...engine.bits import Bits
from ...games.table import Table
from ...worlds.listing import Worlds, count_worlds, likelihoods, list_worlds
from ...worlds.models import Model
from ...worlds.sampling import sample_worlds

MAX_WORLDS = 1000
"""Up to this many worlds are all listed. Of more, this many are drawn."""
NOISE = 0.15
"""The share of a player's cards that are taken to be random, since a person or another agent may be playing."""


class Locations(NamedTuple):
    chances: Floats
    """[other players, cards]: the probability that the player holds the card. The rest is that it is undealt."""
    exact: bool
    """Whether every world was listed."""


def card_locations(table: Table, observation: Bits, models: Sequence[Model | None], seed: int) -> Locations:
    """Weigh the worlds that fit an observation by how well they explain the others' cards, by Bayes' rule.

    Args:
        models: how each other player is taken to play, clockwise from the observer's left. The cards of a player with
            None reveal only what the rules imply, such as a suit that they lack.
    """
    position = table.rebuild(observation[None])
    exact = bool(count_worlds(position)[0] <= MAX_WORLDS)
    if exact:
        worlds = list_worlds(table, position)
    else:
        hands = sample_worlds(position, MAX_WORLDS, seed)["hands"][:, : table.num_players]
        worlds = Worlds(table, position, np.zeros(MAX_WORLDS, np.int64), np.ascontiguousarray(hands, np.int64))
    weights = np.ones(len(worlds))
    for player, model in enumerate(models, 1):
        if model is not None:
            weights *= likelihoods(worlds, model, [player], NOISE)
    held = (worlds.holdings[:, 1 : table.num_players, None] >> np.arange(table.setup.cards)) & 1
    return Locations(np.average(held, axis=0, weights=weights), exact)
