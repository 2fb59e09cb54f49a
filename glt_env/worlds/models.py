"""How the solvers ask what a player would do."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..engine.bits import Bits
from ..engine.row import Rows
from ..envs.simulator import Simulator
from ..games.table import Table

Integers: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Model: TypeAlias = Callable[[Bits, Bits], NDArray[np.floating]]
"""From observations [n, features] and masks [n, cards] to each card's probability, [n, cards]."""

QUESTIONS_AT_ONCE = 2048


def ask(model: Model, table: Table, rows: Rows) -> tuple[Floats, NDArray[np.bool_]]:
    """The model's probabilities for the player on turn in each row, and the legal cards. Both are [rows, cards]."""
    probabilities = np.empty((len(rows), table.setup.cards))
    legal = np.empty(probabilities.shape, np.bool_)
    for start in range(0, len(rows), QUESTIONS_AT_ONCE):
        part = slice(start, start + QUESTIONS_AT_ONCE)
        observations, masks = Simulator(table, rows[part]).observe()
        legal[part] = masks
        probabilities[part] = model(observations, masks)
    # Single precision leaves a sum slightly off 1, which would show in the last digits of an exact result.
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities, legal
