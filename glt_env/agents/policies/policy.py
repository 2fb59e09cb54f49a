"""Agents that give every legal card a probability."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._checks import one_of
from ...games.core.bits import Bits
from ...games.table import Table
from ..base import Actions, Agent, require_legal_cards
from .file import PolicyFile
from .suit_network import Network

ROWS_AT_ONCE = 1024


class Policy(Agent):
    """Plays its likeliest card, or with `sample` draws one. A subclass needs only `logits`."""

    sha256: str | None = None
    """The checksum of the file that it came from, if it came from one."""

    def __init__(self, env: Any, seed: int | None = None, sample: bool = False) -> None:
        super().__init__(env, seed)
        self.sample: bool = one_of("sample", sample, (False, True))

    @abstractmethod
    def logits(self, observations: Bits, masks: Bits) -> NDArray[np.floating]:
        """[games, cards]: unnormalised log-probabilities. Those of illegal cards are ignored."""

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.float32]:
        """[games, cards]: exactly zero for an illegal card."""
        return self._probabilities(*self._checked(observations, masks))

    def _probabilities(self, observations: Bits, masks: Bits) -> NDArray[np.float32]:
        require_legal_cards(masks)
        chances = masks.astype(np.float32)
        open_ = np.flatnonzero(chances.sum(axis=1) > 1)  # a forced card needs no network
        for start in range(0, len(open_), ROWS_AT_ONCE):
            rows = open_[start : start + ROWS_AT_ONCE]
            logits = np.where(masks[rows], self.logits(observations[rows], masks[rows]), np.float32(-np.inf))
            best = logits.max(axis=1, keepdims=True)
            if not np.isfinite(best).all():
                raise ValueError(f"the policy {self.name} gives logits that are not finite")
            odds = np.exp(logits - best)
            chances[rows] = odds / odds.sum(axis=1, keepdims=True)
        return chances

    def _choose(self, observations: Bits, masks: Bits) -> Actions:
        chances = self._probabilities(observations, masks)
        if not self.sample:
            return np.asarray(chances.argmax(axis=1))
        ladder = chances.cumsum(axis=1, dtype=np.float64)
        return np.asarray((ladder <= self._random.random((len(ladder), 1)) * ladder[:, -1:]).sum(axis=1))


class StoredPolicy(Policy):
    """A policy from a file, played with NumPy."""

    _thread_safe = True

    def __init__(self, env: Any, seed: int | None, file: PolicyFile, sample: bool = False) -> None:
        super().__init__(env, seed, sample)
        self.sha256 = file.sha256
        try:
            own = Table(**file.game_options)
            if own.identity != self._table.identity:
                raise ValueError(f"it is for {own}, not for {self._table}")
            self._network = Network(file, self._table)
        except ValueError as error:
            raise ValueError(f"cannot play the policy {file.path}: {error}") from None

    def logits(self, observations: Bits, masks: Bits) -> NDArray[np.floating]:
        return self._network.logits(observations, masks)
