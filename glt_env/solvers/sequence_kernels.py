"""Passes over a tree in sequence form. Every plain array here has one entry for each sequence."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Floats
from ..engine.jit import kernel

Sequences: TypeAlias = NDArray[np.int32]


class InformationStates(NamedTuple):
    """The information states that offer a choice. Each comes after those that lead to it."""

    players: NDArray[np.int8]
    """[states]: who chooses."""
    parents: Sequences
    """[states]: that player's sequence on arriving."""
    firsts: Sequences
    """[states + 1]: a state's sequences run from its entry to the next one, in the order of their card ids."""


class Endings(NamedTuple):
    sequences: Sequences
    """[endings, players]: each player's last sequence."""
    payoffs: Floats
    """[endings, players]: the margin, times the probability of the ending's world."""


@kernel
def realise(states: InformationStates, player: int, strategy: Floats, plan: Floats) -> None:
    """Write a player's realisation plan: the product of their own probabilities along each sequence."""
    players, parents, firsts = states
    for state in range(len(players)):
        if players[state] == player:
            for sequence in range(firsts[state], firsts[state + 1]):
                plan[sequence] = plan[parents[state]] * strategy[sequence]


@kernel
def add_payoffs(endings: Endings, player: int, plan: Floats, values: Floats) -> None:
    """Credit each ending to the player's last sequence, weighted by the chance that the others play towards it."""
    sequences, payoffs = endings
    for ending in range(len(sequences)):
        value = payoffs[ending, player]
        for other in range(sequences.shape[1]):
            if other != player:
                value *= plan[sequences[ending, other]]
        values[sequences[ending, player]] += value


@kernel
def back_up_best(states: InformationStates, player: int, values: Floats) -> None:
    """Add to each of the player's sequences what follows it, if they always choose their best card."""
    players, parents, firsts = states
    for state in range(len(players) - 1, -1, -1):
        if players[state] == player:
            best = values[firsts[state]]
            for sequence in range(firsts[state] + 1, firsts[state + 1]):
                best = max(best, values[sequence])
            values[parents[state]] += best


@kernel
def back_up_mean(states: InformationStates, player: int, strategy: Floats, values: Floats) -> None:
    """Add to each of the player's sequences what follows it, if they keep to the strategy."""
    players, parents, firsts = states
    for state in range(len(players) - 1, -1, -1):
        if players[state] == player:
            for sequence in range(firsts[state], firsts[state + 1]):
                values[parents[state]] += strategy[sequence] * values[sequence]


@kernel
def match_regrets(
    states: InformationStates,
    player: int,
    values: Floats,
    discounts: tuple[float, float],
    regrets: Floats,
    strategy: Floats,
) -> None:
    """Back the values up, add this iteration's regrets, and play each card in proportion to its positive regret.

    `discounts` multiply the positive and the negative regrets. The values that have been used are set to zero.
    """
    players, parents, firsts = states
    for state in range(len(players) - 1, -1, -1):
        if players[state] != player:
            continue
        first, end = firsts[state], firsts[state + 1]
        mean = total = 0.0
        for sequence in range(first, end):
            mean += strategy[sequence] * values[sequence]
        values[parents[state]] += mean
        for sequence in range(first, end):
            regret = regrets[sequence] + values[sequence] - mean
            regrets[sequence] = max(regret, 0.0) * discounts[0] + min(regret, 0.0) * discounts[1]
            values[sequence] = 0.0
            total += max(regrets[sequence], 0.0)
        for sequence in range(first, end):
            strategy[sequence] = max(regrets[sequence], 0.0) / total if total > 0 else 1 / (end - first)
