"""Discounted CFR (Brown and Sandholm, 2019, arXiv:1809.04040), with alternating updates and the paper's settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Flags, Floats, Integers
from . import sequence_kernels as passes
from .best_response import realisation_plan
from .tree import GameTree

ALPHA, BETA, GAMMA = 1.5, 0.0, 2.0
"""Iteration t's positive regrets count about as t ** ALPHA, its negative ones fade by BETA, its plan as t ** GAMMA."""


def discounted_cfr(tree: GameTree, iterations: int, advance: Callable[[int], None]) -> Floats:
    """[sequences]: the average strategy. `advance` is told of each iteration, for a progress bar."""
    strategy = tree.strategy.copy()
    plan = realisation_plan(tree, strategy)
    regrets, values, total_plan = np.zeros((3, len(strategy)))
    for done in range(1, iterations + 1):
        discounts = (done**ALPHA / (done**ALPHA + 1), done**BETA / (done**BETA + 1))
        for player in range(tree.players):
            passes.add_payoffs(tree.endings, player, plan, values)
            passes.match_regrets(tree.states, player, values, discounts, regrets, strategy)
            passes.realise(tree.states, player, strategy, plan)
        total_plan += done**GAMMA * plan
        advance(1)
    # Divide each sequence's weight by its state's. A state that the average never reaches keeps the last strategy.
    widths, own = np.diff(tree.states.firsts), slice(tree.states.firsts[0], None)
    states = np.repeat(np.arange(len(widths)), widths)
    totals = np.bincount(states, total_plan[own])[states]
    np.divide(total_plan[own], totals, out=strategy[own], where=totals > 0)
    return strategy


@dataclass(frozen=True)
class StrategyTable:
    """A strategy that is looked up by the keys of information states."""

    keys: Integers
    """[states], in ascending order."""
    probabilities: NDArray[np.float32]
    """[states, most choices]: those of a state's legal actions in the order of their ids, and then zeros."""

    @classmethod
    def of(cls, tree: GameTree, strategy: Floats, most_choices: int) -> "StrategyTable":
        """The table of a strategy in a tree. No state there has more than `most_choices`."""
        widths = np.diff(tree.states.firsts)
        probabilities = np.zeros((len(widths), most_choices), np.float32)
        probabilities[np.arange(most_choices) < widths[:, None]] = strategy[tree.states.firsts[0] :]
        order = tree.keys.argsort()
        return cls(tree.keys[order], probabilities.take(order, axis=0))

    @classmethod
    def joined(cls, tables: Sequence["StrategyTable"]) -> "StrategyTable":
        """Of rows with the same key, it keeps the first."""
        keys, firsts = np.unique(np.concatenate([table.keys for table in tables]), return_index=True)
        return cls(keys, np.concatenate([table.probabilities for table in tables])[firsts])

    def look_up(self, keys: Integers, legal: Flags) -> tuple[NDArray[np.float32], Flags]:
        """Each action's probability, [keys, actions], and whether the table has each key. A missing key gets zeros."""
        by_action = np.zeros(legal.shape, np.float32)
        if not len(self.keys):
            return by_action, np.zeros(len(keys), np.bool_)
        entries = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        found = self.keys[entries] == keys
        wanted = legal & found[:, None]
        used = np.arange(self.probabilities.shape[1]) < wanted.sum(axis=1, keepdims=True)
        by_action[wanted] = self.probabilities[entries][used]
        return by_action, found
