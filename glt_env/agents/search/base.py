"""What the search agents share."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...engine.bits import Bits
from ...engine.row import Rows
from ..base import Actions, Agent, checked_positions, require_legal_cards

Values = NDArray[np.float64]


class SearchAgent(Agent, ABC):
    """An agent that plays out the worlds that fit an observation: `pimc`, `ismcts` or `expert`. Use `make_agent`."""

    thread_safe = True
    needs_features = False

    def action_values(self, observations: ArrayLike, masks: ArrayLike) -> Values:
        """[games, cards]: the mean margin that search finds for each card, in points, for the current hand.

        An illegal card has NaN, and so does one that `ismcts` had too few simulations to try. `pimc` and `expert` value
        every legal card on the same worlds. Each call draws new worlds from the agent's random stream.
        """
        arrays, flags = self.checked_arrays(observations, masks)
        require_legal_cards(flags)
        return self.mean_margins(checked_positions(self.game_table, arrays, flags), flags)

    # The package's internal interface.

    def choose_cards(self, observations: Bits, masks: Bits) -> Actions:
        actions: Actions = masks.argmax(axis=1)
        rows = np.flatnonzero(masks.sum(axis=1) > 1)
        if rows.size:
            positions = checked_positions(self.game_table, observations[rows], masks[rows])
            actions[rows] = np.nanargmax(self.preferences(positions, masks[rows]), axis=1)
        return actions

    @abstractmethod
    def mean_margins(self, positions: Rows, masks: Bits) -> Values:
        """`action_values`, for public positions in which the player on turn is player 0."""

    def preferences(self, positions: Rows, masks: Bits) -> Values:
        """[positions, cards]: the card with the highest number is played, and never one with NaN."""
        return self.mean_margins(positions, masks)

    def stop_if_abandoned(self) -> None:
        """Called between slices of a search. Ctrl-C reaches only the main thread, so other threads must ask."""
        if self.abandoned is not None and self.abandoned.is_set():
            raise InterruptedError("the search was abandoned")
