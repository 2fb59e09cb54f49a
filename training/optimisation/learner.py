"""The learning half of an update: gradient steps on the decisions that the workers collected."""

import math
import statistics
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

import glt_env

from ..algorithms.batch import Batch, Rollout
from ..algorithms.objective import Objective
from ..config.settings import Config
from ..networks.model import Model
from ..parallel.workers import WorkerGroup
from .minibatches import Minibatch, draw_minibatches, plan_epoch, reweighted
from .optimiser import Optimiser

WARM_UP = 0.02
"""The share of the run over which the learning rates rise. They then fall in a straight line to zero."""
LEAST_VARIANCE = 1e-12


class Moments(NamedTuple):
    """Of the decisions of all workers."""

    decisions: int
    advantage_mean: float
    advantage_variance: float
    return_variance: float


class Learner:
    def __init__(self, config: Config, model: Model, objective: Objective, workers: WorkerGroup) -> None:
        self._config, self._model, self._objective, self._workers = config, model, objective, workers
        dtype = getattr(torch, config.precision)
        self.optimiser = Optimiser(model, dtype, config.optimiser == "muon", config.weight_decay)

    def learn(self, rollouts: list[Rollout | None], seeds: list[int], progress: float) -> dict[str, float]:
        """Take the gradient steps of one update, and return its metrics. The lists have an entry for each worker."""
        config, workers = self._config, self._workers
        moments = self._moments(rollouts)
        if not moments.decisions:
            return {"decisions": 0}
        plan = plan_epoch(config, moments.decisions, workers.size)
        shares = []
        for rollout, seed in zip(rollouts, seeds, strict=True):
            if rollout is not None:
                centred = rollout.advantages - moments.advantage_mean
                rollout.advantages = centred / math.sqrt(moments.advantage_variance)
                minibatches = draw_minibatches(config, rollout, plan, glt_env.derive_seed(seed, "minibatches"))
                shares.append((rollout, minibatches))

        rate_scale = min(0.1 + progress / WARM_UP, 1 - progress)
        history = []
        self._model.train()
        for step in range(config.epochs * plan.steps):
            jobs = [partial(self._gradient, rollout, minibatches[step], progress) for rollout, minibatches in shares]
            gradients = workers.run(jobs)
            parts = [flat for flat, _ in gradients] or [self.optimiser.zero_gradient()]
            norm = self._step(workers.sum(parts) / workers.size, rate_scale)
            history += [metrics | {"grad_norm": norm} for _, metrics in gradients]

        return {
            "decisions": moments.decisions,
            **_means([metrics for of_rank in workers.ranks.gather(history) for metrics in of_rank]),
            "rate_scale": rate_scale,
            "explained_variance": 1 - moments.advantage_variance / moments.return_variance,
        }

    def _gradient(self, rollout: Rollout, minibatch: Minibatch, progress: float) -> tuple[Tensor, dict[str, float]]:
        """The gradient of all weights as one vector, and the metrics."""
        batch = Batch(rollout, minibatch.rows, progress)
        output = batch.output_of(self._model)
        if minibatch.weights is not None:
            output = reweighted(output, minibatch.weights)
        loss, metrics = self._objective(batch, output)
        gradients = torch.autograd.grad(loss, self.optimiser.parameters, materialize_grads=True)
        flat = torch.cat([gradient.flatten() for gradient in gradients])
        return flat.detach().float(), metrics  # in torch 2.2 the zeros of an unused weight have a gradient

    def _step(self, gradient: Tensor, rate_scale: float) -> float:
        """Clip the gradient and apply it. Returns its norm before clipping."""
        config, norm = self._config, float(gradient.norm())
        if not math.isfinite(norm):
            raise FloatingPointError(f"the gradient of {self._objective.name} is not finite")
        if norm > config.max_grad_norm:
            gradient *= config.max_grad_norm / norm
        self.optimiser.step(
            gradient, rate_scale * config.learning_rate, rate_scale * config.adam_rate, self._workers.run
        )
        return norm

    def _moments(self, rollouts: list[Rollout | None]) -> Moments:
        count, *sums = self._workers.sum([_sums(rollout) for rollout in rollouts]).tolist()
        advantage, advantage_squared, own_return, return_squared = (total / max(count, 1) for total in sums)
        return Moments(
            decisions=int(count),
            advantage_mean=advantage,
            advantage_variance=max(advantage_squared - advantage**2, LEAST_VARIANCE),
            return_variance=max(return_squared - own_return**2, LEAST_VARIANCE),
        )


def _sums(rollout: Rollout | None) -> Tensor:
    """The number of decisions; the sums of their advantages and of the squares; the same for the movers' returns."""
    if rollout is None:
        return torch.zeros(5, dtype=torch.float64)
    advantages, returns = rollout.advantages.cpu().double(), rollout.returns[:, 0].cpu().double()
    sums = [len(rollout), advantages.sum(), (advantages**2).sum(), returns.sum(), (returns**2).sum()]
    return torch.tensor(sums, dtype=torch.float64)


def _means(history: list[dict[str, float]]) -> dict[str, float]:
    """Each metric's mean over the steps that reported it. It is exact, so the workers' order does not matter."""
    names = dict.fromkeys(name for metrics in history for name in metrics)
    return {name: statistics.mean(metrics[name] for metrics in history if name in metrics) for name in names}
