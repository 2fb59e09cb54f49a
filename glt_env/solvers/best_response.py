"""Exact best responses, over a whole hand or from some positions on."""

from collections.abc import Sequence

import numpy as np

from ..engine.arrays import Floats
from ..worlds.listing import Worlds
from ..worlds.strategies import Strategy
from . import sequence_kernels as passes
from .tree import GameTree, build_tree


def realisation_plan(tree: GameTree, strategy: Floats) -> Floats:
    plan = np.ones(len(strategy))
    for player in range(tree.players):
        passes.realise(tree.states, player, strategy, plan)
    return plan


def best_response(tree: GameTree, player: int) -> tuple[Floats, Floats]:
    """[positions] each: the player's margin if all keep to the tree's strategy, and how much more their best makes."""
    best = _payoffs_by_sequence(tree, player)
    usual = best.copy()
    passes.back_up_best(tree.states, player, best)
    passes.back_up_mean(tree.states, player, tree.strategy, usual)
    value = tree.at_roots(usual)[:, player].copy()
    gain = tree.at_roots(best)[:, player] - value
    return value, np.maximum(gain, 0)  # rounding can leave a zero just below itself


def best_strategy(tree: GameTree) -> Floats:
    """[sequences]: every player's best response to the tree's strategy. Of equal actions it takes the lowest."""
    values = np.zeros(len(tree.strategy))
    for player in range(tree.players):  # no two players share a sequence
        best = _payoffs_by_sequence(tree, player)
        passes.back_up_best(tree.states, player, best)
        values += best
    starts, strategy = tree.states.firsts[:-1], np.zeros(len(values))
    highest = np.repeat(np.maximum.reduceat(values, starts), np.diff(tree.states.firsts))
    at_highest = tree.states.firsts[0] + np.flatnonzero(values[tree.states.firsts[0] :] == highest)
    strategy[at_highest[at_highest.searchsorted(starts)]] = 1
    return strategy


def most_pruned(tree: GameTree) -> Floats:
    """[positions]: the largest probability with which any way of playing takes player 0 into a pruned line."""
    lost = tree.pruned.copy()
    passes.back_up_best(tree.states, 0, lost)
    return tree.at_roots(lost)[:, 0]


def action_values(worlds: Worlds, weights: Floats, strategies: Sequence[Strategy], prune: float = 0.0) -> Floats:
    """[positions, actions]: player 0's expected margin for each one, with their best play after it. NaN if illegal.

    Player 0 must be on turn with a choice in every position. The weights sum to 1 in each position,
    and `prune` is as for `build_tree`.
    """
    tree = build_tree(worlds, weights, strategies, prune)
    best = _payoffs_by_sequence(tree, 0)
    passes.back_up_best(tree.states, 0, best)
    at_root = (tree.states.players == 0) & (tree.states.parents < tree.positions * tree.players)
    first_sequence = np.zeros(tree.positions, np.int64)
    first_sequence[tree.states.parents[at_root] // tree.players] = tree.states.firsts[:-1][at_root]
    legal = worlds.table.legal_masks(worlds.positions)
    sequences = first_sequence[:, None] + legal.cumsum(axis=1) - 1
    return np.where(legal, best[sequences], np.nan)


def _payoffs_by_sequence(tree: GameTree, player: int) -> Floats:
    values = np.zeros(len(tree.strategy))
    passes.add_payoffs(tree.endings, player, realisation_plan(tree, tree.strategy), values)
    return values
