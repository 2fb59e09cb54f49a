"""The scripted bots' compiled code, and a check that every agent makes."""

import numpy as np
from numpy.typing import NDArray

from ..engine.bits import Bits, read
from ..engine.cards import count, lowest, nth_lowest
from ..engine.chance import scaled, stream_for
from ..engine.jit import kernel
from ..engine.row import Rows
from ..games.catalog import heuristic_card
from ..games.views import rebuild


@kernel
def random_cards(masks: Bits, cards: int, key: np.uint64, actions: NDArray[np.int64]) -> None:
    for index in range(len(actions)):
        legal = read(masks, index * cards, cards)
        actions[index] = nth_lowest(legal, scaled(stream_for(key, index), count(legal)))


@kernel
def heuristic_cards(observations: Bits, masks: Bits, scratch: Rows, actions: NDArray[np.int64]) -> int:
    """Returns -1, or the index of a mask that does not belong to its observation."""
    game = scratch[0]
    for index in range(len(actions)):
        legal = read(masks, index * game.cards, game.cards)
        if count(legal) == 1:
            actions[index] = lowest(legal)
            continue
        rebuild(observations[index], game, scratch[1])
        if game.legal != legal:
            return index
        actions[index] = heuristic_card(game)
    return -1


@kernel
def first_empty_mask(masks: Bits, cards: int) -> int:
    """The first row with no legal card, or -1. NumPy's `any` takes fifteen times as long on such short rows."""
    for index in range(len(masks) // cards):
        if not read(masks, index * cards, cards):
            return index
    return -1
