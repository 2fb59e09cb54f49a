"""Train a network to play Spades as `heuristic` does. The run that made Spades' `ppo` starts from it.

From scratch, self-play stops bidding nil before it has learned to duck, and never tries again.
"""

import torch

import glt_env
import training

CONFIG = training.Config(
    game="spades", steps=1_500_000, games=256, depth=3, eval_against=(), threads=1, out="runs/spades-imitation"
)
SMOOTHING = 0.15
"""The share of each target that is spread over all legal actions, which leaves the next run something to explore."""


class Imitation(training.Algorithm):
    """The heuristic labels the positions that the network meets (DAgger, https://arxiv.org/abs/1011.0686)."""

    def start(self) -> None:
        self._teacher = glt_env.make_agent("heuristic", glt_env.env("spades"), seed=0)

    def loss(self, batch: training.Batch, output: training.Output) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        labels = torch.from_numpy(self._teacher.act_batch(batch.observations.numpy(), batch.masks.numpy()))
        uniform = batch.masks / batch.masks.sum(dim=1, keepdim=True)
        targets = torch.nn.functional.one_hot(labels, batch.masks.shape[1]).float().lerp(uniform, SMOOTHING)
        imitation = -(targets * output.log_policy).sum(dim=1).mean()
        value_loss = (output.values - batch.returns).square().mean()
        return imitation + value_loss, {"agreement": (output.logits.argmax(dim=1) == labels).float().mean()}


if __name__ == "__main__":
    training.train(CONFIG, algorithm=Imitation)
