"""`random` and `heuristic`. Each game's rules of thumb are in its own folder."""

import numpy as np

from ..games.core.bits import Bits
from . import kernels
from .base import NO_LEGAL_CARD, Actions, Agent, require_legal_cards


class RandomAgent(Agent):
    _thread_safe = True

    def _choose(self, observations: Bits, masks: Bits) -> Actions:
        actions = np.empty(len(masks), np.int64)
        stuck = kernels.random_cards(masks.reshape(-1), masks.shape[1], self._key(), actions)
        if stuck >= 0:
            raise ValueError(NO_LEGAL_CARD.format(stuck))
        return actions


class HeuristicAgent(Agent):
    _thread_safe = True

    def _choose(self, observations: Bits, masks: Bits) -> Actions:
        actions = np.empty(len(masks), np.int64)
        stuck = kernels.heuristic_cards(observations, masks.reshape(-1), self._table.rows(2), actions)
        if stuck >= 0:
            require_legal_cards(masks)
            raise ValueError(f"mask {stuck} does not belong to observation {stuck} at {self._table}")
        return actions
