"""An algorithm of your own: a policy gradient that is pulled towards a slowly moving copy of the policy.

Moving the point that the regulariser pulls towards is the idea of Perolat et al., 2021
(https://arxiv.org/abs/2002.08456). On a nine-card deck, NashConv says exactly how well it did.
"""

import copy
import tempfile
from collections.abc import Mapping

import torch
import tyro
from torch import Tensor

import training


class MovingAnchor(training.Algorithm):
    def __init__(self, pull: float = 0.2, updates_per_move: int = 20) -> None:
        self.pull, self.updates_per_move = pull, updates_per_move

    def start(self) -> None:
        # Attributes that are numbers, tensors or modules are saved with the run, so it resumes exactly.
        self.anchor = copy.deepcopy(self.model)
        self.updates = 0

    def loss(self, batch: training.Batch, output: training.Output) -> tuple[Tensor, dict[str, Tensor]]:
        with torch.no_grad():
            anchor = batch.output_of(self.anchor).log_policy
        ratio = (batch.played(output.log_policy) - batch.played(batch.old_log_policy)).exp()
        policy_loss = -(ratio * batch.advantages).mean()
        value_loss = (output.values - batch.returns).square().mean()
        kl_to_anchor = (output.log_policy.exp() * (output.log_policy - anchor)).sum(dim=1).mean()
        loss = policy_loss + value_loss + self.pull * kl_to_anchor
        return loss, {"value_loss": value_loss, "kl_to_anchor": kl_to_anchor}

    def after_update(self, metrics: Mapping[str, float], progress: float) -> None:
        self.updates += 1
        if self.updates % self.updates_per_move == 0:
            self.anchor.load_state_dict(self.model.state_dict())


def main(steps: int = 1_500_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        config = training.Config(suits=(2, 3, 4), steps=steps, eval_against=(), out=folder)
        rows = training.Run(training.train(config, algorithm=MovingAnchor())).metrics()
    print(f"NashConv: {rows[0]['nash_conv']:.3f} after one update, {rows[-1]['nash_conv']:.3f} at the end")


if __name__ == "__main__":
    tyro.cli(main)
