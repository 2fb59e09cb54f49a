"""`pimc` and `ismcts`: search with no learning."""

from abc import abstractmethod
from typing import Any

import numpy as np

from ..._checks import whole_number
from ...envs.worlds import NO_DEAL_FITS
from ...games.core.bits import Bits
from ...games.core.redealing import Ways, new_ways
from ...games.core.row import Games
from ..base import Actions, Agent, require_legal_cards
from . import kernels
from .kernels import Floats

MAX_BUDGET = 10_000_000


class SearchAgent(Agent):
    """Plays a forced card at once, and searches the public position of every other observation."""

    _thread_safe = True

    def _choose(self, observations: Bits, masks: Bits) -> Actions:
        require_legal_cards(masks)
        actions: Actions = masks.argmax(axis=1)
        open_ = np.flatnonzero(masks.sum(axis=1) > 1)
        if open_.size:
            observations, masks = observations[open_], masks[open_]
            positions = self._table.rebuild(observations)
            if (masks != (positions["legal"][:, None] >> np.arange(masks.shape[1])) & 1).any():
                raise ValueError("a mask does not belong to its observation")
            actions[open_] = np.where(masks, self._values(positions, observations, masks), -np.inf).argmax(axis=1)
        return actions

    @abstractmethod
    def _values(self, positions: Games, observations: Bits, masks: Bits) -> Floats:
        """[positions, cards]: the legal card with the highest value is played."""


class _CompiledSearch(SearchAgent):
    def _values(self, positions: Games, observations: Bits, masks: Bits) -> Floats:
        values, ways, scratch = np.zeros(masks.shape), new_ways(), self._table.rows(2)
        for index in range(len(positions)):
            if not self._search(positions[index : index + 1], ways, scratch, values[index]):
                raise ValueError(NO_DEAL_FITS)
        return values

    @abstractmethod
    def _search(self, position: Games, ways: Ways, scratch: Games, values: Floats) -> bool: ...


class Pimc(_CompiledSearch):
    """Tries every legal card in each of `worlds` redeals, and lets the heuristic finish the hand."""

    def __init__(self, env: Any, seed: int | None = None, worlds: int = 64) -> None:
        super().__init__(env, seed)
        self.worlds = whole_number("worlds", worlds, 1, MAX_BUDGET)

    def _search(self, position: Games, ways: Ways, scratch: Games, values: Floats) -> bool:
        return kernels.pimc(position, self.worlds, self._key(), ways, scratch, values)


class Ismcts(_CompiledSearch):
    """Grows one tree over the rest of the hand, with a fresh redeal for each simulation."""

    def __init__(self, env: Any, seed: int | None = None, simulations: int = 1000) -> None:
        super().__init__(env, seed)
        self.simulations = whole_number("simulations", simulations, 1, MAX_BUDGET)

    def _search(self, position: Games, ways: Ways, scratch: Games, values: Floats) -> bool:
        tree = np.zeros(self.simulations + 1, kernels.NODE)
        return kernels.ismcts(position, self.simulations, self._key(), ways, scratch, tree, values)
