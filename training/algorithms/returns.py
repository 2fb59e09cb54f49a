"""From what the games pay to the returns that a network learns."""

import numpy as np
from numpy.typing import NDArray

import glt_env

Floats = NDArray[np.float32]

POINTS_A_LOGIT = 8.0
"""With one hand left, the lead that multiplies the odds of winning by e. It grows as the root of the hands left."""


def reward_scale(env: glt_env.BatchEnv) -> float:
    """What to divide rewards by, to bring a hand's return near the size of 1."""
    if env.reward == "win":
        return 0.5 if env.num_hands == 1 else 0.2  # one hand of a long game moves the chance of winning less
    return 10.0 * min(len(env.card_names) / 27, 1.0)  # a small deck has fewer points


def lambda_returns(
    rewards: Floats, values: Floats, decided: NDArray[np.bool_], gamma: float, gae_lambda: float
) -> Floats:
    """Each player's return from each step on, in games that all end within these steps.

    This is generalised advantage estimation (Schulman et al., 2015, https://arxiv.org/abs/1506.02438). The critic
    values a position for every player. So each player's return runs back through every decision at the table, whoever
    made it, and a reward reaches them whichever card it was paid on.

    Args:
        rewards: [steps, games, players], paid just after each step.
        values: the same shape; the critic's, just before each step.
        decided: [steps, games]: whether the network chose there. Other steps have no value, and only pass rewards back.
    """
    returns, later = np.empty_like(rewards), np.zeros_like(rewards[0])
    for step in reversed(range(len(rewards))):
        returns[step] = rewards[step] + later
        blend = gamma * (gae_lambda * returns[step] + (1 - gae_lambda) * values[step])
        later = np.where(decided[step, :, None], blend, returns[step])
    return returns


class WinShaping:
    """Follows one batch of games from their first deal, for `win`, whose one reward is too sparse to learn from.

    Each hand also pays the change in a rough chance of winning, and the end takes it all back. That adds the same
    constant to every way of playing, so with no discount the best policy stays the same. This is potential-based
    shaping (Ng, Harada and Russell, 1999).
    """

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
