"""Reward shaping for `win`, whose one reward a game is too sparse to learn from.

Each hand also pays the change in a rough chance of winning, and the end takes it all back. That adds the same constant
to every way of playing, so with no discount the best policy stays the same. This is potential-based shaping (Ng, Harada
and Russell, 1999).
"""

import numpy as np

import glt_env

from .advantages import Floats

POINTS_A_LOGIT = 8.0
"""With one hand left, the lead that multiplies the odds of winning by e. It grows as the root of the hands left."""


class WinShaping:
    """Follows one batch of games from their first deal."""

    def __init__(self, env: glt_env.BatchEnv) -> None:
        self._sign = -1 if env.low_score_wins else 1
        self._totals = np.zeros((len(env), env.num_players))
        self._hands_left = np.full((len(env), 1), env.num_hands)
        self._chances = np.full(self._totals.shape, 1 / env.num_players)

    def bonus(self, step: glt_env.Step) -> Floats:
        """[games, players]: what to add to this step's rewards."""
        self._totals += self._sign * step.hand_scores
        self._hands_left -= step.hand_done[:, None]
        behind = self._totals - self._totals.max(axis=1, keepdims=True)
        odds = np.exp(behind / (POINTS_A_LOGIT * np.sqrt(np.maximum(self._hands_left, 1))))
        before, self._chances = self._chances, odds / odds.sum(axis=1, keepdims=True) * (self._hands_left > 0)
        return np.asarray(self._chances - before, np.float32)
