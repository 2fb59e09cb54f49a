"""How the worlds and the solvers, which know nothing of agents, ask what a player would do."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Flags, Floats, Integers
from ..engine.bits import Bits
from ..engine.row import Rows
from ..envs.simulator import Simulator
from ..games.table import Table

Strategy: TypeAlias = Callable[[Bits, Bits], NDArray[np.floating]]
"""From observations [n, features] and masks [n, actions] to each action's probability, [n, actions]."""

QUESTIONS_AT_ONCE = 2048


def ask(strategy: Strategy, table: Table, rows: Rows) -> tuple[Floats, Flags]:
    """The strategy's probabilities for the player on turn in each row, and the legal actions: [rows, actions] each."""
    probabilities = np.empty((len(rows), table.setup.actions))
    legal = np.empty(probabilities.shape, np.bool_)
    for start in range(0, len(rows), QUESTIONS_AT_ONCE):
        part = slice(start, start + QUESTIONS_AT_ONCE)
        observations, masks = Simulator(table, rows[part]).observe()
        legal[part] = masks
        probabilities[part] = strategy(observations, masks)
    # Single precision leaves a sum slightly off 1, which would show in the last digits of an exact result.
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities, legal


def ask_each(strategies: Sequence[Strategy], asked: Integers, table: Table, rows: Rows) -> tuple[Floats, Flags]:
    """As `ask`, with row i put to `strategies[asked[i]]`. A strategy that is listed twice still gets one batch."""
    if len(set(strategies)) == 1:
        return ask(strategies[0], table, rows)
    probabilities = np.empty((len(rows), table.setup.actions))
    legal = np.empty(probabilities.shape, np.bool_)
    for strategy in dict.fromkeys(strategies):
        own = np.flatnonzero(np.array([other == strategy for other in strategies])[asked])
        probabilities[own], legal[own] = ask(strategy, table, rows.take(own))
    return probabilities, legal


def tempered(probabilities: NDArray[np.floating], temperature: float) -> Floats:
    """A temperature above 1 flattens each row, and one below 1 sharpens it."""
    if temperature == 1:
        return np.asarray(probabilities, np.float64)
    odds = np.power(probabilities, 1 / temperature, dtype=np.float64)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
