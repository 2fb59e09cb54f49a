"""Proximal policy optimisation (Schulman et al., 2017, https://arxiv.org/abs/1707.06347)."""

import torch
from torch import Tensor

from ..networks.model import Output
from .algorithm import Algorithm, Metrics
from .batch import Batch


class PPO(Algorithm):
    """The clipped objective, a critic for every player, and an entropy bonus that falls over the run."""

    def loss(self, batch: Batch, output: Output) -> tuple[Tensor, Metrics]:
        config = self.config
        log_ratio = batch.played(output.log_policy) - batch.played(batch.old_log_policy)
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - config.clip, 1 + config.clip)
        policy_loss = -torch.min(ratio * batch.advantages, clipped_ratio * batch.advantages).mean()  # equation 7

        value_loss = (output.values - batch.returns).square().mean()
        entropy = -(output.log_policy.softmax(dim=1) * output.log_policy).sum() / len(batch)
        entropy_bonus = config.entropy + (config.final_entropy - config.entropy) * batch.progress

        loss = policy_loss + config.value_weight * value_loss - entropy_bonus * entropy  # equation 9
        with torch.no_grad():
            return loss, {
                "policy_loss": policy_loss,
                "value_loss": value_loss,
                "entropy": entropy,
                "approx_kl": (ratio - 1 - log_ratio).mean(),
                "clip_fraction": (ratio != clipped_ratio).float().mean(),
                "entropy_bonus": entropy_bonus,
            }
