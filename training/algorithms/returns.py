"""From what the games pay to the returns that a network learns."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import glt_env

Floats = NDArray[np.float32]


def reward_divisor(env: glt_env.BatchEnv, reward_scale: float) -> float:
    """What brings a hand's return near the size of 1."""
    if env.reward == "win":
        return 0.5 if env.num_hands == 1 else 0.2  # one hand of a long game moves the chance of winning less
    return reward_scale


def lambda_returns(
    rewards: Tensor, values: Tensor, decided: Tensor, gamma: float, gae_lambda: float, importance: Tensor | None = None
) -> Tensor:
    """Each player's return from each step on, in games that all end within these steps.

    This is generalised advantage estimation (Schulman et al., 2015, https://arxiv.org/abs/1506.02438). The critic
    values a position for every player. So each player's return runs back through every decision at the table, whoever
    made it, and a reward reaches them whichever card it was paid on.

    Args:
        rewards: [steps, games, players], paid just after each step.
        values: the same shape; the critic's, just before each step.
        decided: [steps, games]: whether the network chose there. Other steps have no value, and only pass rewards back.
        importance: [steps, games, 1]: weights of what follows each step, for games that another policy played. With
            them this is V-trace with no truncation (Espeholt et al., 2018, https://arxiv.org/abs/1802.01561).
    """
    returns, later = torch.empty_like(rewards), torch.zeros_like(rewards[0])
    for step in reversed(range(len(rewards))):
        returns[step] = rewards[step] + later
        if importance is not None:
            returns[step] = values[step].lerp(returns[step], importance[step])
        blend = gamma * (gae_lambda * returns[step] + (1 - gae_lambda) * values[step])
        later = torch.where(decided[step, :, None], blend, returns[step])
    return returns


class WinShaping:
    """Follows one batch of games from their first deal, for `win`, whose one reward is too sparse to learn from.

    Each hand also pays the change in a rough chance of winning, and the end takes it all back. That adds the same
    constant to every way of playing, so with no discount the best policy stays the same. This is potential-based
    shaping (Ng, Harada and Russell, 1999).
    """

    def __init__(self, env: glt_env.BatchEnv, reward_scale: float) -> None:
        self._sign = -1 if env.low_score_wins else 1
        # With one hand left, the lead that multiplies the odds of winning by e. It grows as the root of the hands left.
        self._points_a_logit = reward_scale
        self._team_size = env.num_players // len(env.teams)
        self._totals = np.zeros((len(env), env.num_players))
        self._hands_left = np.full((len(env), 1), env.num_hands)
        self._chances = np.full(self._totals.shape, 1 / env.num_players)

    def bonus(self, step: glt_env.Step) -> Floats:
        """[games, players]: what to add to this step's rewards."""
        self._totals += self._sign * step.hand_scores
        self._hands_left -= step.hand_done[:, None]
        behind = self._totals - self._totals.max(axis=1, keepdims=True)
        odds = np.exp(behind / (self._points_a_logit * np.sqrt(np.maximum(self._hands_left, 1))))
        before, self._chances = self._chances, odds / odds.sum(axis=1, keepdims=True) * (self._hands_left > 0)
        return np.asarray(self._team_size * (self._chances - before), np.float32)
