"""From what the games pay to the returns that a network learns."""

import torch
from torch import Tensor

import glt_env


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
