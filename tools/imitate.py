"""Train networks to play as other agents do. The runs that made `ppo` for Oh Hell and Spades need them.

Those runs start from an imitation of `heuristic`. From scratch, self-play gives up a rare bid, such as nil, before it
has learned to play for it. Oh Hell's last run also meets an imitation of plain search, which bids unlike self-play, and
would be too slow to meet in person.
"""

import sys
from typing import Any

import torch

import glt_env
import training
from glt_env.games.oh_hell import oh_hell

SMOOTHING = 0.03
"""The share of each target that is spread over all legal actions, to explore with. More would spoil most nils."""


@glt_env.register_game
def plain_oh_hell() -> glt_env.TrickGame:
    """A copy of a game has no heuristic, so search finishes its hands at random."""
    return oh_hell()


RUNS = {
    "oh_hell-imitation": ("oh_hell", 512, "heuristic", "oh_hell"),
    "spades-imitation": ("spades", 256, "heuristic", "spades"),
    "oh_hell-search": ("oh_hell", 512, "pimc:worlds=64", "plain_oh_hell"),
}
"""Each one's game, the hands in an update, the teacher, and the game that the teacher is made for."""


class Imitation(training.Algorithm):
    """The teacher labels the positions that the network meets (DAgger, https://arxiv.org/abs/1011.0686)."""

    def __init__(self, teacher: glt_env.Agent) -> None:
        self._label = teacher.act_batch

    def loss(self, batch: training.Batch, output: training.Output) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        labels = torch.from_numpy(self._label(batch.observations.numpy(), batch.masks.numpy()))
        uniform = batch.masks / batch.masks.sum(dim=1, keepdim=True)
        targets = torch.nn.functional.one_hot(labels, batch.masks.shape[1]).float().lerp(uniform, SMOOTHING)
        imitation = -(targets * output.log_policy).sum(dim=1).mean()
        value_loss = (output.values - batch.returns).square().mean()
        return imitation + value_loss, {"agreement": (output.logits.argmax(dim=1) == labels).float().mean()}


if __name__ == "__main__":
    for name in sys.argv[1:] or RUNS:
        game, hands, teacher, teachers_game = RUNS[name]
        settings: dict[str, Any] = {"games": hands, "steps": 1_500_000, "depth": 3, "eval_against": (), "threads": 1}
        algorithm = Imitation(glt_env.make_agent(teacher, glt_env.env(teachers_game), seed=0))
        training.train(training.Config(game=game, out=f"runs/{name}", **settings), algorithm=algorithm)
