"""Regularised Nash dynamics on nine cards, beside `ppo` and `mmd` (Perolat et al., 2022, arXiv:2206.15378).

Each player pays for straying from a reference policy, which gives the game one equilibrium that learning spirals into.
The reference then moves there, and so on. The paper has two players. With three, the other two share each payment,
which keeps the game zero-sum, but nothing guarantees that it converges.
"""

import copy
import tempfile
from collections.abc import Mapping
from pathlib import Path

import tyro
from torch import Tensor
from torch.nn import functional

import training


class RNaD(training.Algorithm):
    def __init__(self, eta: float = 0.2, references: int = 10, logit_limit: float = 4.0) -> None:
        self.eta, self.references, self.logit_limit = eta, references, logit_limit

    def start(self) -> None:
        self.reference, self.period = copy.deepcopy(self.model), 0

    def targets(self, games: training.Trajectories) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        cost = self.eta * (games.log_policy - games.output_of(self.reference).log_policy) * games.masks
        paid = cost.gather(2, games.actions[..., None])  # [turns, games, 1]
        players = games.rewards.shape[2]
        shares = (1 - players * functional.one_hot(games.players, players)) / (players - 1)  # -1 for the mover
        # The games are fresh from this policy, so V-trace's ratios are 1, and it gives the usual lambda-returns.
        advantages, returns, *_ = super().targets(games.replace(rewards=games.rewards + paid * shares))

        # Every action's cost is known, so only the rest of its value is estimated from the one that was taken.
        taken = functional.one_hot(games.actions, games.masks.shape[2])
        chances = games.log_policy.exp()
        action_values = taken * (advantages[..., None] + paid) / chances.clamp(min=0.05) - cost
        regrets = action_values - (chances * action_values).sum(dim=2, keepdim=True)
        return advantages, returns, {"regrets": regrets * games.masks}

    def loss(self, batch: training.Batch, output: training.Output) -> tuple[Tensor, dict[str, Tensor]]:
        """NeuRD moves each logit by its regret, whatever its probability, unless it is past the limit already."""
        logits, regrets = output.logits * batch.masks, batch.extras["regrets"]
        centred = logits - logits.sum(dim=1, keepdim=True) / batch.masks.sum(dim=1, keepdim=True)
        may_move = centred * regrets.sign() < self.logit_limit
        policy_loss = -(centred * regrets * may_move).sum(dim=1).mean()
        value_loss = (output.values - batch.returns).square().mean()
        return policy_loss + value_loss, {"value_loss": value_loss}

    def after_update(self, metrics: Mapping[str, float], progress: float) -> None:
        if int(progress * self.references) > self.period:
            self.period += 1
            self.reference.load_state_dict(self.model.state_dict())


def train(name: str, seed: int, steps: int, folder: str) -> training.Run:
    config = training.Config(
        suits=(2, 3, 4),
        algorithm="ppo" if name == "R-NaD" else name,  # for R-NaD this only chooses the defaults
        steps=steps,
        seed=seed,
        eval_against=(),
        threads=1,
        out=Path(folder, f"{name}-{seed}"),
    )
    run = training.Run(training.train(config, algorithm=RNaD if name == "R-NaD" else None, progress=False))
    print(f"{name}, seed {seed}: NashConv {run.metrics()[-1]['nash_conv']:.3f}", flush=True)
    return run


def main(out: Path = Path("runs/rnad.png"), steps: int = 2_000_000, seeds: int = 3) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        runs = {name: [train(name, seed, steps, folder) for seed in range(seeds)] for name in ("R-NaD", "ppo", "mmd")}
        training.plot_runs(runs, out, metric="nash_conv", band="range")
    print(f"Curves: {out}")


if __name__ == "__main__":
    tyro.cli(main)
