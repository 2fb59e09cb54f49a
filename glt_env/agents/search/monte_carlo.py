"""`pimc` and `ismcts`: search with no learning."""

from collections.abc import Iterator

import numpy as np

from ...engine.bits import Bits
from ...engine.redealing import new_deal_counts
from ...engine.row import Rows
from ...envs.base import EnvLike
from ...worlds.sampling import NO_DEAL_FITS
from ..options import budget
from . import kernels
from .base import SearchAgent, Values

MAX_BUDGET = 10_000_000
SLICE = 1024
"""Worlds or simulations in one compiled call. Python can act on Ctrl-C only between calls."""


class Pimc(SearchAgent):
    """Perfect-information Monte Carlo: tries every legal card in each of `worlds` redeals.

    The heuristic finishes each hand, in place of the exact solver of Ginsberg (2001), arXiv:1106.0669.
    """

    worlds = budget(MAX_BUDGET)

    def __init__(self, env: EnvLike, seed: int | None = None, worlds: int = 64) -> None:
        super().__init__(env, seed)
        self.worlds = worlds

    def mean_margins(self, positions: Rows, masks: Bits) -> Values:
        totals, worlds = np.zeros(masks.shape), self.worlds
        ways, scratch = new_deal_counts(), self.game_table.rows(2)
        for index in range(len(positions)):
            position, key = positions[index : index + 1], self.kernel_key()
            for first, end in _slices(self, worlds):
                if not kernels.pimc(position, first, end, key, ways, scratch, totals[index]):
                    raise ValueError(NO_DEAL_FITS)
        return np.where(masks, totals / worlds, np.nan)


class Ismcts(SearchAgent):
    """Information-set Monte Carlo tree search (Cowling, Powley and Whitehouse, 2012).

    It grows one tree over the rest of the hand, with a fresh redeal for each simulation.
    """

    simulations = budget(MAX_BUDGET)

    def __init__(self, env: EnvLike, seed: int | None = None, simulations: int = 1000) -> None:
        super().__init__(env, seed)
        self.simulations = simulations

    def mean_margins(self, positions: Rows, masks: Bits) -> Values:
        totals, visits = self._search(positions, masks)
        return np.asarray(np.divide(totals, visits, out=np.full(masks.shape, np.nan), where=visits > 0))

    def preferences(self, positions: Rows, masks: Bits) -> Values:
        """The most visited card is a steadier choice than the best mean, which may rest on a few simulations."""
        return np.where(masks, self._search(positions, masks)[1], np.nan)

    def _search(self, positions: Rows, masks: Bits) -> tuple[Values, Values]:
        """[positions, cards] each: the summed margins, and the visits."""
        totals, visits, simulations = np.zeros(masks.shape), np.zeros(masks.shape), self.simulations
        ways, scratch = new_deal_counts(), self.game_table.rows(1)
        for index in range(len(positions)):
            position, key = positions[index : index + 1], self.kernel_key()
            tree = np.zeros(simulations + 1, kernels.NODE)
            for first, end in _slices(self, simulations):
                if not kernels.ismcts(position, first, end, key, ways, scratch, tree):
                    raise ValueError(NO_DEAL_FITS)
            link = tree[0]["first_child"]
            while link:
                child = tree[link]
                totals[index, child["card"]], visits[index, child["card"]] = child["total"], child["visits"]
                link = child["next_sibling"]
        return totals, visits


def _slices(agent: SearchAgent, count: int) -> Iterator[tuple[int, int]]:
    for first in range(0, count, SLICE):
        agent.stop_if_abandoned()
        yield first, min(first + SLICE, count)
