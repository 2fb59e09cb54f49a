"""What the search agents share."""

from abc import abstractmethod
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ...engine.arrays import Floats, Integers
from ...engine.bits import Bits
from ...engine.row import Rows
from ...envs.simulator import Simulator
from ...envs.trial import prepare_heuristic
from ...games.table import Table
from ..base import BatchAgent, checked_positions
from . import kernels


class SearchAgent(BatchAgent):
    """An agent that plays out the worlds that fit an observation: `pimc`, `ismcts` or `expert`. Use `make_agent`."""

    thread_safe = True
    needs_features = False

    def action_values(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """[games, actions]: the mean margin that search finds for each action, in points, for the current hand.

        An illegal one has NaN, and so does one that `ismcts` had too few simulations to try. `pimc` and `expert` value
        every legal action on the same worlds. Each call draws new worlds from the agent's random stream. Here
        `expert` searches at any point of the hand, drops no action, and adds no bonus.
        """
        arrays, flags = self._checked_turns(observations, masks)
        return self._mean_margins(checked_positions(self.game_table, arrays, flags), flags)

    @abstractmethod
    def _mean_margins(self, positions: Rows, masks: Bits) -> Floats:
        """`action_values`, for public positions in which the player on turn is player 0."""

    def _choose_actions(self, observations: Bits, masks: Bits) -> Integers:
        actions: Integers = masks.argmax(axis=1)
        rows = np.flatnonzero(masks.sum(axis=1) > 1)
        if rows.size:
            positions = checked_positions(self.game_table, observations[rows], masks[rows])
            actions[rows] = np.nanargmax(self._preferences(positions, masks[rows]), axis=1)
        return actions

    def _preferences(self, positions: Rows, masks: Bits) -> Floats:
        """[positions, actions]: the action with the highest number is taken, and never one with NaN."""
        return self._mean_margins(positions, masks)


@lru_cache(maxsize=64)
def typical_point(table: Table) -> float:
    """A tenth of the spread of a hand's margin. The searches' constants were tuned where that is about one point."""
    if table.description.trick_game is None:
        return 1.0
    prepare_heuristic(table)
    games = Simulator.start(table, np.arange(1024, dtype=np.uint64)).rows
    margins = np.empty((len(games), 1))
    kernels.heuristic_margins(games, np.full(len(games), -1), table.rows(1), margins)
    return max(float(margins.std()) / 10, 1e-3)
