"""From logits to probabilities to cards, a row at a time."""

import math

import numpy as np
from numpy.typing import NDArray

from ...engine.bits import Bits
from ...engine.jit import kernel

TIE = 1e-4
"""Probabilities within this share of one another count as tied.

A BLAS product rounds differently for each batch size, so a user's network gives equal cards slightly unequal logits.
"""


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
def likeliest_cards(probabilities: NDArray[np.float32], actions: NDArray[np.int64]) -> None:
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
def draw_cards(probabilities: NDArray[np.float32], uniforms: NDArray[np.float64], actions: NDArray[np.int64]) -> None:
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
