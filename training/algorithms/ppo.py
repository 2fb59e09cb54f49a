"""Proximal policy optimisation (Schulman et al., 2017, https://arxiv.org/abs/1707.06347)."""

import torch
from torch import Tensor

from ..config.settings import scheduled
from ..networks.model import Output
from .algorithm import Algorithm, Metrics
from .batch import Batch

MOST_LOG_RATIO = 30.0
"""Exploration plays actions that the policy all but rules out. One step can raise their odds past float32's range."""


class PPO(Algorithm):
    """The clipped objective, a critic for every player, and an entropy bonus that falls over the run."""

    def loss(self, batch: Batch, output: Output) -> tuple[Tensor, Metrics]:
        config = self.config
        log_ratio = batch.played(output.log_policy) - batch.played(batch.old_log_policy)
        log_ratio = log_ratio.clamp(max=MOST_LOG_RATIO)
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - config.clip, 1 + config.clip)
        policy_loss = -torch.min(ratio * batch.advantages, clipped_ratio * batch.advantages).mean()  # equation 7

        value_loss = (output.values - batch.returns).square().mean()
        entropy = -(output.log_policy.softmax(dim=1) * output.log_policy).sum() / len(batch)
        entropy_bonus = scheduled(config.entropy, config.final_entropy, batch.progress)

        loss = policy_loss + config.value_weight * value_loss - entropy_bonus * entropy  # equation 9
        if barrier := scheduled(config.log_barrier, config.final_log_barrier, batch.progress):
            # Agarwal et al., 2021, section 5.2 (https://arxiv.org/abs/1908.00261)
            mean_log_policy = (output.log_policy * batch.masks).sum(dim=1) / batch.masks.sum(dim=1)
            loss = loss - barrier * mean_log_policy.mean()
        with torch.no_grad():
            return loss, {
                "policy_loss": policy_loss,
                "value_loss": value_loss,
                "entropy": entropy,
                "approx_kl": (ratio - 1 - log_ratio).mean(),
                "clip_fraction": (ratio != clipped_ratio).float().mean(),
                "entropy_bonus": entropy_bonus,
            }
