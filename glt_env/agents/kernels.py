"""The compiled steps of agents that do not search: scripted moves, a policy's draws, and checks on what they give."""

import math

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Floats, Integers
from ..engine.bits import Bits, read
from ..engine.cards import count, lowest, nth_lowest
from ..engine.chance import scaled, stream_for
from ..engine.jit import inlined, kernel
from ..engine.row import MAX_CARDS, Rows
from ..games.catalog import heuristic_choice
from ..games.views import rebuild

TIE = 1e-4
"""Probabilities within this share of one another count as tied.

A BLAS product rounds differently for each batch size, so a user's network gives equal cards slightly unequal logits.
"""


@inlined
def _choices(masks: Bits, row: int, cards: int, actions: int) -> tuple[int, int]:
    """A mask's set of cards or, if it has none, of bids; and the action that the set's first bit stands for."""
    legal = read(masks, row * actions, cards)
    return (legal, 0) if legal or cards == actions else (read(masks, row * actions + cards, actions - cards), cards)


@kernel
def random_actions(masks: Bits, cards: int, key: np.uint64, actions: Integers) -> None:
    width = len(masks) // len(actions)
    for row in range(len(actions)):
        legal, first = _choices(masks, row, cards, width)
        actions[row] = first + nth_lowest(legal, scaled(stream_for(key, row), count(legal)))


@kernel
def heuristic_actions(observations: Bits, masks: Bits, scratch: Rows, actions: Integers) -> int:
    """Returns -1, or the index of a mask that does not belong to its observation."""
    game = scratch[0]
    for row in range(len(actions)):
        legal, first = _choices(masks, row, game.cards, game.actions)
        if count(legal) == 1:
            actions[row] = first + lowest(legal)
            continue
        rebuild(observations[row], game, scratch[1])
        if game.legal != legal or game.first_action != first:
            return row
        actions[row] = first + heuristic_choice(game)
    return -1


@kernel
def first_empty_mask(masks: Bits, actions: int) -> int:
    """The first row with no legal action, or -1. NumPy's `any` takes fifteen times as long on such short rows."""
    for row in range(len(masks) // actions):
        if not _choices(masks, row, min(actions, MAX_CARDS), actions)[0]:
            return row
    return -1


@kernel
def first_refused(actions: Integers, masks: Bits, may_be_illegal: bool) -> int:
    for row in range(len(actions)):
        if not (0 <= actions[row] < masks.shape[1] and (masks[row, actions[row]] or may_be_illegal)):
            return row
    return -1


@kernel
def softmax(logits: NDArray[np.floating], masks: Bits, probabilities: NDArray[np.float32]) -> bool:
    """Over the legal actions. Returns False if a logit is NaN, or if a row's highest is infinite."""
    for row in range(len(masks)):
        highest = np.float32(-np.inf)
        for action in range(masks.shape[1]):
            if masks[row, action] and logits[row, action] > highest:
                highest = logits[row, action]
        total = np.float32(0)
        for action in range(masks.shape[1]):
            odds = np.float32(math.exp(logits[row, action] - highest)) if masks[row, action] else np.float32(0)
            probabilities[row, action] = odds
            total += odds
        if not total >= 1:
            return False
        for action in range(masks.shape[1]):
            probabilities[row, action] /= total
    return True


@kernel
def likeliest_actions(probabilities: NDArray[np.float32], actions: Integers) -> None:
    """The lowest action id of those tied for the highest probability."""
    for row in range(len(actions)):
        highest = np.float32(0)
        for action in range(probabilities.shape[1]):
            if probabilities[row, action] > highest:
                highest = probabilities[row, action]
        action = 0
        while probabilities[row, action] < highest * (1 - TIE):
            action += 1
        actions[row] = action


@kernel
def draw_actions(probabilities: NDArray[np.float32], uniforms: Floats, actions: Integers) -> None:
    """One action from each row's distribution, given a uniform number in [0, 1) for each row."""
    for row in range(len(actions)):
        total = 0.0
        for action in range(probabilities.shape[1]):
            total += probabilities[row, action]
        action, so_far = 0, np.float64(probabilities[row, 0])
        while so_far <= uniforms[row] * total and action + 1 < probabilities.shape[1]:
            action += 1
            so_far += probabilities[row, action]
        actions[row] = action
