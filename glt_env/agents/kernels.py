"""The compiled steps of agents that do not search: scripted moves, a policy's draws, and checks on what they give."""

import math

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Floats, Integers
from ..engine.bits import Bits, read
from ..engine.cards import count, lowest, nth_lowest
from ..engine.chance import scaled, stream_for
from ..engine.jit import kernel
from ..engine.row import Rows
from ..games.catalog import heuristic_card
from ..games.views import rebuild

TIE = 1e-4
"""Probabilities within this share of one another count as tied.

A BLAS product rounds differently for each batch size, so a user's network gives equal cards slightly unequal logits.
"""


@kernel
def random_cards(masks: Bits, cards: int, key: np.uint64, actions: Integers) -> None:
    for index in range(len(actions)):
        legal = read(masks, index * cards, cards)
        actions[index] = nth_lowest(legal, scaled(stream_for(key, index), count(legal)))


@kernel
def heuristic_cards(observations: Bits, masks: Bits, scratch: Rows, actions: Integers) -> int:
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


@kernel
def first_refused(actions: Integers, masks: Bits, may_be_illegal: bool) -> int:
    for row in range(len(actions)):
        if not (0 <= actions[row] < masks.shape[1] and (masks[row, actions[row]] or may_be_illegal)):
            return row
    return -1


@kernel
def softmax(logits: NDArray[np.floating], masks: Bits, probabilities: NDArray[np.float32]) -> bool:
    """Over the legal cards. Returns False if a logit is NaN, or if a row's highest is infinite."""
    for row in range(len(masks)):
        highest = np.float32(-np.inf)
        for card in range(masks.shape[1]):
            if masks[row, card] and logits[row, card] > highest:
                highest = logits[row, card]
        total = np.float32(0)
        for card in range(masks.shape[1]):
            odds = np.float32(math.exp(logits[row, card] - highest)) if masks[row, card] else np.float32(0)
            probabilities[row, card] = odds
            total += odds
        if not total >= 1:
            return False
        for card in range(masks.shape[1]):
            probabilities[row, card] /= total
    return True


@kernel
def likeliest_cards(probabilities: NDArray[np.float32], actions: Integers) -> None:
    """The lowest card id of those tied for the highest probability."""
    for row in range(len(actions)):
        highest = np.float32(0)
        for card in range(probabilities.shape[1]):
            if probabilities[row, card] > highest:
                highest = probabilities[row, card]
        card = 0
        while probabilities[row, card] < highest * (1 - TIE):
            card += 1
        actions[row] = card


@kernel
def draw_cards(probabilities: NDArray[np.float32], uniforms: Floats, actions: Integers) -> None:
    """One card from each row's distribution, given a uniform number in [0, 1) for each row."""
    for row in range(len(actions)):
        total = 0.0
        for card in range(probabilities.shape[1]):
            total += probabilities[row, card]
        card, so_far = 0, np.float64(probabilities[row, 0])
        while so_far <= uniforms[row] * total and card + 1 < probabilities.shape[1]:
            card += 1
            so_far += probabilities[row, card]
        actions[row] = card
