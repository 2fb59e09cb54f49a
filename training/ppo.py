"""One PPO update: play, then learn. It knows no game."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

import glt_env

from .config import Config
from .model import Model
from .optimiser import Optimiser
from .rollout import Collector, Decisions
from .team import Team

WARM_UP = 0.02
"""The share of the run over which the learning rates rise."""
MOST_LEFT_OUT = 0.1
LOSS_METRICS = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")


class Learner:
    def __init__(self, config: Config, model: Model, collectors: list[Collector], team: Team) -> None:
        self._config, self.model, self._collectors, self._team = config, model, collectors, team
        self.opponent_sha256: str | None = getattr(collectors[0].opponent, "sha256", None)
        self.optimiser = Optimiser(
            model, getattr(torch, config.precision), config.optimiser == "muon", config.weight_decay
        )

    def update(self, number: int, done: float, give_up: Callable[[], bool] = bool) -> dict[str, float] | None:
        """Update `number`, with the share `done` of the run behind it. Returns its metrics.

        If any rank gives up while playing, every rank returns None and nothing has changed.
        """
        config, team = self._config, self._team
        run_seed = glt_env.derive_seed(config.seed, f"update {number}")
        seeds = [
            glt_env.derive_seed(run_seed, "shard", team.rank * team.shards + index) for index in range(team.shards)
        ]
        self.model.eval()
        played = team.run(
            partial(collector.collect, self.model, seed, config.gamma, config.gae_lambda, give_up)
            for collector, seed in zip(self._collectors, seeds, strict=True)
        )
        quitters, decisions, *sums = team.total(list(map(_sums, played))).tolist()
        if quitters:
            return None
        advantage, advantage_square, target, target_square = (total / decisions for total in sums)
        variance = max(advantage_square - advantage**2, 1e-12)
        shards = [
            part._replace(advantages=(part.advantages - advantage) / math.sqrt(variance))
            for part in filter(None, played)
        ]
        self.model.train()
        metrics = self._learn(shards, seeds, int(decisions), done)
        explained = 1 - variance / max(target_square - target**2, 1e-12)
        return {"decisions": int(decisions), **metrics, "explained_variance": explained}

    def _learn(self, shards: list[Decisions], seeds: list[int], decisions: int, done: float) -> dict[str, float]:
        config, team = self._config, self._team
        # Counted from the total, so that every rank takes the same number of steps.
        exact, everyone = decisions / config.minibatch_size, team.shards * team.ranks
        minibatches = max(round(exact), math.ceil((1 - MOST_LEFT_OUT) * exact))
        size = -(-min(config.minibatch_size, decisions) // everyone)
        orders = [self._order(shard, seed, minibatches, size) for shard, seed in zip(shards, seeds, strict=True)]
        rate = min(0.1 + done / WARM_UP, 1 - done)
        bonus = config.entropy + (config.final_entropy - config.entropy) * done
        history = []
        for rows in zip(*orders, strict=True):
            jobs = (partial(self._gradient, shard, part, bonus) for shard, part in zip(shards, rows, strict=True))
            mean = team.total(team.run(jobs)) / everyone
            gradient, losses = mean[: -len(LOSS_METRICS)], mean[-len(LOSS_METRICS) :].tolist()
            norm = float(gradient.norm())
            if not math.isfinite(norm + sum(losses)):
                raise FloatingPointError("the loss is not finite")
            if norm > config.max_grad_norm:
                gradient *= config.max_grad_norm / norm
            self.optimiser.step(gradient, rate * config.learning_rate, rate * config.adam_rate, team.run)
            history.append([*losses, norm])
        means = dict(zip([*LOSS_METRICS, "grad_norm"], np.mean(history, axis=0).tolist(), strict=True))
        return means | {"rate_scale": rate, "entropy_bonus": bonus}

    def _order(self, shard: Decisions, seed: int, minibatches: int, size: int) -> Tensor:
        """[steps, size]: shuffled rows, some repeated or left out so that all minibatches have one shape."""
        random = np.random.default_rng(glt_env.derive_seed(seed, "minibatches"))
        epochs = [
            np.resize(random.permutation(len(shard.actions)), (minibatches, size)) for _ in range(self._config.epochs)
        ]
        return torch.from_numpy(np.concatenate(epochs)).to(shard.actions.device)

    def _gradient(self, shard: Decisions, rows: Tensor, bonus: float) -> Tensor:
        """The flat gradient, with the `LOSS_METRICS` after it so that one sum over the team serves both."""
        batch, clip = shard.take(rows), self._config.clip
        log_policy, values = self.model.judge(batch.encoded, batch.masks)
        log_ratio = log_policy.gather(1, batch.actions[:, None])[:, 0] - batch.log_probabilities
        ratio = log_ratio.exp()
        policy_loss = -torch.min(ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages).mean()
        value_loss = (values - batch.returns).square().mean()
        entropy = -(log_policy.exp() * log_policy).sum() / len(rows)
        loss = policy_loss + self._config.value_weight * value_loss - bonus * entropy
        gradients = torch.autograd.grad(loss, self.optimiser.parameters, materialize_grads=True)
        with torch.no_grad():
            approx_kl, clipped = (ratio - 1 - log_ratio).mean(), ((ratio - 1).abs() > clip).float().mean()
            losses = torch.stack([policy_loss, value_loss, entropy, approx_kl, clipped])
            return torch.cat([torch.cat([gradient.flatten() for gradient in gradients]).float(), losses])


def _sums(played: Decisions | None) -> Tensor:
    """Whether the shard gave up; then its decisions, and the first two moments of their advantages and returns."""
    if played is None:
        return torch.tensor([1, 0, 0, 0, 0, 0], dtype=torch.float64)
    moments = [
        (values.cpu().double() ** power).sum()
        for values in (played.advantages, played.returns[:, 0])
        for power in (1, 2)
    ]
    return torch.tensor([0, len(played.actions), *moments], dtype=torch.float64)
