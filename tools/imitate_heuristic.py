"""Train networks to play Oh Hell and Spades as `heuristic` does. The runs that made their `ppo` start from these.

From scratch, self-play gives up a rare bid, such as nil, before it has learned to play for it, and never tries again.
"""

import sys
from typing import Any

import torch

import glt_env
import training

GAMES = {"oh_hell": 512, "spades": 256}
"""With the hands in an update."""
SMOOTHING = 0.03
"""The share of each target that is spread over all legal actions, to explore with. More would spoil most nils."""


class Imitation(training.Algorithm):
    """The heuristic labels the positions that the network meets (DAgger, https://arxiv.org/abs/1011.0686)."""

    def start(self) -> None:
        self._teacher = glt_env.make_agent("heuristic", glt_env.env(**self.config.game_options()), seed=0)

    def loss(self, batch: training.Batch, output: training.Output) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        labels = torch.from_numpy(self._teacher.act_batch(batch.observations.numpy(), batch.masks.numpy()))
        uniform = batch.masks / batch.masks.sum(dim=1, keepdim=True)
        targets = torch.nn.functional.one_hot(labels, batch.masks.shape[1]).float().lerp(uniform, SMOOTHING)
        imitation = -(targets * output.log_policy).sum(dim=1).mean()
        value_loss = (output.values - batch.returns).square().mean()
        return imitation + value_loss, {"agreement": (output.logits.argmax(dim=1) == labels).float().mean()}


if __name__ == "__main__":
    for game in sys.argv[1:] or GAMES:
        settings: dict[str, Any] = {
            "games": GAMES[game],
            "steps": 1_500_000,
            "depth": 3,
            "eval_against": (),
            "threads": 1,
        }
        training.train(training.Config(game=game, out=f"runs/{game}-imitation", **settings), algorithm=Imitation)
