"""`pimc` and `ismcts`: search with no learning."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...engine.arrays import Floats
from ...engine.bits import Bits
from ...engine.redealing import new_deal_counts
from ...engine.row import Rows
from ...envs.base import EnvLike
from ...envs.trial import prepare_heuristic
from ...worlds.sampling import deal_counts, need_checking, sample_worlds
from ..options import budget
from . import kernels
from .base import SearchAgent, typical_point

MAX_BUDGET = 10_000_000
Out = NDArray[Any]
SLICE = 1024
"""Worlds or simulations in one compiled call. Python can act on Ctrl-C only between calls."""


class Pimc(SearchAgent):
    """Perfect-information Monte Carlo: tries every legal action in each of `worlds` redeals.

    The heuristic finishes each hand, in place of the exact solver of Ginsberg (2001), arXiv:1106.0669. In a game
    that has no heuristic, random play does.
    """

    worlds = budget(MAX_BUDGET)

    def __init__(self, env: EnvLike, seed: int | None = None, worlds: int = 64) -> None:
        super().__init__(env, seed)
        self.worlds = worlds

    def _mean_margins(self, positions: Rows, masks: Bits) -> Floats:
        worlds = self.worlds
        totals = np.reshape(list(_search(self, kernels.pimc, positions, worlds, np.zeros(masks.shape))), masks.shape)
        return np.where(masks, totals / worlds, np.nan)


class Ismcts(SearchAgent):
    """Information-set Monte Carlo tree search (Cowling, Powley and Whitehouse, 2012).

    It grows one tree over the rest of the hand, with a fresh redeal for each simulation.
    """

    simulations = budget(MAX_BUDGET)

    def __init__(self, env: EnvLike, seed: int | None = None, simulations: int = 1000) -> None:
        super().__init__(env, seed)
        self.simulations = simulations

    def _mean_margins(self, positions: Rows, masks: Bits) -> Floats:
        totals, visits = self._roots(positions, masks)
        return np.asarray(np.divide(totals, visits, out=np.full(masks.shape, np.nan), where=visits > 0))

    def _preferences(self, positions: Rows, masks: Bits) -> Floats:
        """The most visited action is a steadier choice than the best mean, which may rest on a few simulations."""
        return np.where(masks, self._roots(positions, masks)[1], np.nan)

    def _roots(self, positions: Rows, masks: Bits) -> tuple[Floats, Floats]:
        """[positions, actions] each: the summed margins, and the visits."""
        totals, visits = np.zeros((2, *masks.shape))
        simulations, exploration = self.simulations, kernels.EXPLORATION * typical_point(self.game_table)
        trees = (np.zeros(simulations + 1, kernels.NODE) for _ in positions)
        for index, tree in enumerate(_search(self, kernels.ismcts, positions, simulations, trees, exploration)):
            children = tree[(tree["parent"] == 0) & (tree["visits"] > 0)]
            totals[index, children["action"]], visits[index, children["action"]] = children["total"], children["visits"]
        return totals, visits


def _search(
    agent: SearchAgent,
    kernel: Callable[..., None],
    positions: Rows,
    worlds: int,
    outputs: Iterable[Out],
    *settings: float,
) -> Iterator[Out]:
    """Run a kernel on that many worlds of each position, and yield the position's output once it is written."""
    prepare_heuristic(agent.game_table)
    counts, scratch = new_deal_counts(), agent.game_table.rows(2)
    for position, output in zip(positions[:, None], outputs, strict=True):
        key, counts = agent._kernel_key(), deal_counts(position, counts)
        for first in range(0, worlds, SLICE):
            agent._stop_if_abandoned()
            end = min(first + SLICE, worlds)
            source = sample_worlds(position, end - first, int(key) ^ first) if need_checking(position) else position
            kernel(source, first, end, key, counts, scratch, output, *settings)
        yield output
