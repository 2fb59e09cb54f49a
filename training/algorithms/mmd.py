"""Magnetic mirror descent (Sokota et al., 2022, https://arxiv.org/abs/2206.05825)."""

from torch import Tensor

from ..networks.model import Output
from .algorithm import Metrics
from .batch import Batch
from .ppo import PPO


class MMD(PPO):
    """PPO's loss, plus the KL divergence from the new policy to the one that played.

    The magnet is the uniform policy, and its pull is PPO's entropy bonus.
    """

    def loss(self, batch: Batch, output: Output) -> tuple[Tensor, Metrics]:
        loss, metrics = super().loss(batch, output)
        log_ratios = output.log_policy - batch.old_log_policy
        reverse_kl = (output.log_policy.softmax(dim=1) * log_ratios).sum(dim=1).mean()
        return loss + self.config.kl_weight * reverse_kl, {**metrics, "reverse_kl": reverse_kl}
