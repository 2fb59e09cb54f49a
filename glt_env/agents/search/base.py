"""What the search agents share."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from ...engine.arrays import Floats, Integers
from ...engine.bits import Bits
from ...engine.row import Rows
from ..base import BatchAgent, checked_positions


class SearchAgent(BatchAgent):
    """An agent that plays out the worlds that fit an observation: `pimc`, `ismcts` or `expert`. Use `make_agent`."""

    thread_safe = True
    needs_features = False

    def action_values(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """[games, cards]: the mean margin that search finds for each card, in points, for the current hand.

        An illegal card has NaN, and so does one that `ismcts` had too few simulations to try. `pimc` and `expert` value
        every legal card on the same worlds. Each call draws new worlds from the agent's random stream.
        """
        arrays, flags = self._checked_turns(observations, masks)
        return self.mean_margins(checked_positions(self.game_table, arrays, flags), flags)

    @abstractmethod
    def mean_margins(self, positions: Rows, masks: Bits) -> Floats:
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
        return self.mean_margins(positions, masks)
