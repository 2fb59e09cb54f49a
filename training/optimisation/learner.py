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
from .minibatches import Minibatch, draw_minibatches, plan_epoch
from .optimiser import ADAM_BETAS, Optimiser

WARM_UP = 0.02
"""The share of the run over which the learning rates rise. They then fall in a straight line to zero."""
LEAST_VARIANCE = 1e-12


class Moments(NamedTuple):
    """Of the decisions of all workers."""

    decisions: int
    advantage_mean: float
    advantage_variance: float
    explained_variance: float


class Learner:
    def __init__(self, config: Config, model: Model, objective: Objective, workers: WorkerGroup) -> None:
        self._config, self._model, self._objective, self._workers = config, model, objective, workers
        dtype = getattr(torch, config.precision)
        self.optimiser = Optimiser(model, dtype, config.optimiser == "muon", config.weight_decay)
        self.parts: torch.optim.Adam | None = None
        """The optimiser of the weights that the algorithm made for itself, if there are any."""
        self._part_weights: list[Tensor] = []

    def train_too(self, weights: list[Tensor]) -> None:
        if weights:
            self.parts, self._part_weights = torch.optim.Adam(weights, betas=ADAM_BETAS), weights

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
        sizes = [sum(map(Tensor.numel, weights)) for weights in (self.optimiser.parameters, self._part_weights)]
        history = []
        self._model.train()
        for step in range(config.epochs * plan.steps):
            jobs = [partial(self._gradient, rollout, minibatches[step], progress) for rollout, minibatches in shares]
            gradients = workers.run(jobs)
            flats = [flat for flat, _ in gradients] or [torch.zeros(sum(sizes), device=self._model.device)]
            of_network, of_parts = (workers.sum(flats) / workers.size).split(sizes)
            norm = self._clip(of_network)
            self.optimiser.step(
                of_network, rate_scale * config.learning_rate, rate_scale * config.adam_rate, workers.run
            )
            self._step_parts(of_parts, rate_scale * config.adam_rate)
            history += [metrics | {"grad_norm": norm} for _, metrics in gradients]

        return {
            "decisions": moments.decisions,
            **_means([metrics for of_rank in workers.ranks.gather(history) for metrics in of_rank]),
            "rate_scale": rate_scale,
            "explained_variance": moments.explained_variance,
        }

    def _gradient(self, rollout: Rollout, minibatch: Minibatch, progress: float) -> tuple[Tensor, dict[str, float]]:
        """The gradient of all weights as one vector, and the metrics."""
        batch = Batch(rollout, minibatch.rows, progress, minibatch.weights)
        loss, metrics = self._objective(batch, batch.output_of(self._model))
        # A part that was frozen after the start has a stand-in, whose gradient is zero.
        parts = [part if part.requires_grad else part.detach().requires_grad_() for part in self._part_weights]
        gradients = torch.autograd.grad(loss, self.optimiser.parameters + parts, materialize_grads=True)
        flat = torch.cat([gradient.flatten() for gradient in gradients])
        return flat.detach().float(), metrics  # in torch 2.2 the zeros of an unused weight have a gradient

    def _clip(self, gradient: Tensor) -> float:
        """Returns its norm before clipping."""
        norm = float(gradient.norm())
        if not math.isfinite(norm):
            raise FloatingPointError(f"the gradient of {self._objective.name} is not finite")
        if norm > self._config.max_grad_norm:
            gradient *= self._config.max_grad_norm / norm
        return norm

    def _step_parts(self, gradient: Tensor, rate: float) -> None:
        """They are clipped by themselves, so a part that is slow to learn does not hold the policy back."""
        if self.parts is not None:
            self._clip(gradient)
            for weight, own in zip(
                self._part_weights, gradient.split([*map(Tensor.numel, self._part_weights)]), strict=True
            ):
                weight.grad = own.view_as(weight).to(weight) if own.any() else None  # an unused weight stays as it is
            self.parts.param_groups[0]["lr"] = rate
            self.parts.step()
            self.parts.zero_grad()

    def _moments(self, rollouts: list[Rollout | None]) -> Moments:
        count, *sums = self._workers.sum([_sums(rollout) for rollout in rollouts]).tolist()
        means = [total / max(count, 1) for total in sums]
        advantage, error, own_return = (max(means[i + 1] - means[i] ** 2, LEAST_VARIANCE) for i in (0, 2, 4))
        return Moments(int(count), means[0], advantage, explained_variance=1 - error / own_return)


def _sums(rollout: Rollout | None) -> Tensor:
    """The number of decisions, and the sum and the sum of squares of the advantages, critic's errors and returns."""
    if rollout is None:
        return torch.zeros(7, dtype=torch.float64)
    columns = rollout.advantages, rollout.returns[:, 0] - rollout.values[:, 0], rollout.returns[:, 0]
    sums = [(column.cpu().double() ** power).sum() for column in columns for power in (1, 2)]
    return torch.tensor([len(rollout), *sums], dtype=torch.float64)


def _means(history: list[dict[str, float]]) -> dict[str, float]:
    """Each metric's mean over the steps that reported it. It is exact, so the workers' order does not matter."""
    names = dict.fromkeys(name for metrics in history for name in metrics)
    return {name: statistics.mean(metrics[name] for metrics in history if name in metrics) for name in names}
