"""Generalised advantage estimation (Schulman et al., 2015, https://arxiv.org/abs/1506.02438), for several players.

The critic values a position for every player. So each player's return runs back through every decision at the table,
whoever made it, and a reward reaches them whichever card it was paid on.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def lambda_returns(
    rewards: Floats, values: Floats, decided: NDArray[np.bool_], gamma: float, gae_lambda: float
) -> Floats:
    """Each player's return from each step on, in games that all end within these steps.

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
