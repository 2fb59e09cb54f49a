"""Which entries of the state each part of the standard network reads."""

import numpy as np
from numpy.typing import NDArray

import glt_env

from ..config.games import reads_totals

Indices = NDArray[np.int64]


class SuitInputs:
    """Indices into `state()`. Those of the policy all lie in its first part, which is the mover's observation."""

    def __init__(self, env: glt_env.BatchEnv) -> None:
        self._env = env
        self.suit_of = np.array(env.card_suits)
        groups = env.state_groups
        # A player who moves is on turn, so the observation has a constant one and a constant zero.
        self._one, self._zero = self._entries("turn")[:2]
        others_played = self._planes("played_by")[1:]
        by_rank = np.concatenate([self._planes(*groups["ranks"], "hand", "unseen"), others_played])
        ones = np.full((1, len(self.suit_of)), self._one)  # spells out each suit's size
        first_cards = np.unique(self.suit_of, return_index=True)[1]
        whole_suits = self._planes(*groups["suits"])[:, first_cards].T
        self.suits = np.concatenate([self._by_suit(np.concatenate([by_rank, ones])), whole_suits], axis=1)
        self.hidden = self._by_suit(self._planes(*groups["hidden_ranks"]))
        self.cards = self._planes(*groups["cards"]).T
        self.table = self._entries(*groups["progress"], *(groups["race"] if reads_totals(env.options) else ()))

    def _entries(self, *names: str) -> Indices:
        slices = [self._env.state_fields[name].slice for name in names]
        return np.concatenate([np.arange(where.start, where.stop) for where in slices])

    def _planes(self, *names: str) -> Indices:
        """[planes, cards]"""
        return self._entries(*names).reshape(-1, len(self.suit_of))

    def _by_suit(self, planes: Indices) -> Indices:
        """[suits, planes x the longest suit]: each suit's run of every plane, padded with zeros."""
        sizes = np.bincount(self.suit_of)
        rows = np.full((len(sizes), len(planes), sizes.max()), self._zero)
        for suit, size in enumerate(sizes):
            rows[suit, :, :size] = planes[:, self.suit_of == suit]
        return rows.reshape(len(sizes), -1)
