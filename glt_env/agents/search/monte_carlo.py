"""`pimc` and `ismcts`: search with no learning."""

from collections.abc import Callable, Iterator

import numpy as np

from ..._seeds import derive_seed
from ...engine.arrays import Floats
from ...engine.bits import Bits
from ...engine.redealing import DealCounts, new_deal_counts
from ...engine.row import PLAYING, Rows
from ...envs.base import EnvLike
from ...envs.trial import prepare_heuristic
from ...solvers.perfect_information.position import require_two_sides
from ...solvers.perfect_information.solving import exact_margins_of
from ...worlds.sampling import deal_counts, need_checking, sample_worlds
from ..base import Agent
from ..options import budget, switch
from . import kernels
from .base import Beliefs, SearchAgent, typical_point
from .playouts import play_out

MAX_BUDGET = 10_000_000
SLICE = 1024
"""Worlds or simulations in one compiled call. Python can act on Ctrl-C only between calls."""
LEAVES_AT_ONCE = 32
"""An agent is far quicker in a batch. Until a leaf's playout is in, it counts as a visit with a margin of zero."""


class _MonteCarlo(SearchAgent):
    def __init__(
        self, env: EnvLike, seed: int | None, beliefs: Beliefs | None, playouts: Agent | None, peek: bool
    ) -> None:
        self._playouts = playouts
        super().__init__(env, seed, beliefs, peek)
        self.thread_safe &= playouts is None or playouts.thread_safe

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        if self._playouts is not None:
            self._playouts = self._playouts._with_seed(derive_seed(seed, "playouts"), self.abandoned)

    def _in_slices(self, kernel: Callable[..., None], position: Rows, worlds: int, *outputs: object) -> None:
        """Run a kernel that draws that many worlds for itself."""
        prepare_heuristic(self.game_table)
        key, scratch, where = self._kernel_key(), self.game_table.rows(2), self._where(position)
        counts: DealCounts = new_deal_counts() if self.peek else deal_counts(position, where)
        for first in range(0, worlds, SLICE):
            self._stop_if_abandoned()
            end, is_drawn_here = min(first + SLICE, worlds), need_checking(position) and not self.peek
            source = sample_worlds(position, end - first, int(key) ^ first, where) if is_drawn_here else position
            kernel(source, first, end, key, counts, scratch, *outputs)

    def _batches(self, position: Rows, worlds: int, size: int) -> Iterator[Rows]:
        where = self._where(position)
        for first in range(0, worlds, SLICE):
            drawn = self._worlds(position, min(SLICE, worlds - first), where)
            for start in range(0, len(drawn), size):
                self._stop_if_abandoned()
                yield drawn[start : start + size]


class Pimc(_MonteCarlo):
    """Perfect-information Monte Carlo: tries every legal action in each of `worlds` redeals.

    By default the heuristic finishes each hand or, in a game that has none, random play. With `exact`, each world is
    solved once the play has begun, as in Ginsberg (2001), arXiv:1106.0669.
    """

    worlds = budget(MAX_BUDGET)
    exact = switch()

    def __init__(
        self,
        env: EnvLike,
        seed: int | None,
        worlds: int,
        beliefs: Beliefs | None,
        playouts: Agent | None,
        exact: bool,
        peek: bool,
    ) -> None:
        super().__init__(env, seed, beliefs, playouts, peek)
        self.worlds, self.exact = worlds, exact
        if exact:
            require_two_sides(self.game_table)

    @property
    def _is_double_dummy(self) -> bool:
        return self.exact and self.peek

    def _mean_margins(self, positions: Rows, masks: Bits) -> Floats:
        means = np.zeros(masks.shape)
        for position, mask, totals in zip(positions[:, None], masks, means, strict=True):
            is_solved, worlds = self.exact and position["phase"][0] == PLAYING, self.worlds
            if is_solved:
                worlds = 1 if self.peek else worlds
                for world in self._batches(position, worlds, 1):
                    totals += exact_margins_of(self.game_table, world[0], self._stop_if_abandoned)
            elif self._playouts is not None:
                actions = np.flatnonzero(mask)
                for some in self._batches(position, worlds, SLICE // len(actions)):
                    margins = play_out(self._playouts, np.repeat(some, len(actions)), np.tile(actions, len(some)))
                    totals[actions] += margins[:, 0].reshape(len(some), -1).sum(axis=0)
            else:
                self._in_slices(kernels.pimc, position, worlds, totals)
            totals /= worlds
        return np.where(masks, means, np.nan)


class Ismcts(_MonteCarlo):
    """Information-set Monte Carlo tree search (Cowling, Powley and Whitehouse, 2012).

    It grows one tree over the rest of the hand, with a fresh redeal for each simulation.
    """

    simulations = budget(MAX_BUDGET)

    def __init__(
        self,
        env: EnvLike,
        seed: int | None,
        simulations: int,
        beliefs: Beliefs | None,
        playouts: Agent | None,
        peek: bool,
    ) -> None:
        super().__init__(env, seed, beliefs, playouts, peek)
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
        for index, position in enumerate(positions[:, None]):
            tree = self._grown(position)
            children = tree[(tree["parent"] == 0) & (tree["visits"] > 0)]
            totals[index, children["action"]], visits[index, children["action"]] = children["total"], children["visits"]
        return totals, visits

    def _grown(self, position: Rows) -> kernels.Tree:
        tree = np.zeros(self.simulations + 1, kernels.NODE)
        exploration = kernels.EXPLORATION * typical_point(self.game_table)
        if self._playouts is None:
            self._in_slices(kernels.ismcts, position, self.simulations, tree, exploration)
            return tree
        nodes = 1
        for worlds in self._batches(position, self.simulations, LEAVES_AT_ONCE):
            leaves, margins = np.empty(len(worlds), np.int64), np.zeros((len(worlds), self.game_table.num_players))
            kernels.descend_each(worlds, tree, nodes, exploration, leaves, margins)
            kernels.back_up_each(tree, leaves, margins + play_out(self._playouts, worlds))
            nodes += len(worlds)
        return tree
