"""The gradient of one step, summed over a rank's workers: by torch for any loss, or compiled for a built-in one."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ..algorithms.batch import Batch, Rollout
from ..algorithms.dmc import DMC
from ..algorithms.mmd import MMD
from ..algorithms.objective import Objective
from ..algorithms.ppo import MOST_LOG_RATIO
from ..compiled.gradient import Share
from ..compiled.layout import Layout
from ..compiled.loss_kernels import Samples, Terms
from ..config.settings import scheduled
from ..networks.model import Model
from ..parallel.workers import WorkerGroup
from .minibatches import Minibatch

Shares = Sequence[tuple[Rollout, Minibatch]]
"""One for each worker that has any decisions."""
Metrics = dict[str, float]


class TorchGradients:
    def __init__(self, model: Model, objective: Objective, workers: WorkerGroup, weights: list[Tensor]) -> None:
        self._model, self._objective, self._workers, self._weights = model, objective, workers, weights

    def take(self, shares: Shares, progress: float) -> tuple[Tensor, list[Metrics]]:
        """The sum of the workers' gradients as one vector, and each worker's metrics."""
        results = self._workers.run(partial(self._of_share, *share, progress) for share in shares)
        size = sum(map(Tensor.numel, self._weights))
        first, *others = [flat for flat, _ in results] or [torch.zeros(size, device=self._model.device)]
        return sum(others, start=first), [metrics for _, metrics in results]

    def _of_share(self, rollout: Rollout, minibatch: Minibatch, progress: float) -> tuple[Tensor, Metrics]:
        batch = Batch(rollout, minibatch.rows, progress, minibatch.weights)
        loss, metrics = self._objective(batch, batch.output_of(self._model))
        # A part that was frozen after the start has a stand-in, whose gradient is zero.
        weights = [part if part.requires_grad else part.detach().requires_grad_() for part in self._weights]
        flat = torch.cat([part.flatten() for part in torch.autograd.grad(loss, weights, materialize_grads=True)])
        return flat.detach().float(), metrics  # in torch 2.2 the zeros of an unused weight have a gradient


class CompiledGradients:
    """The same for a standard network, in one compiled call for each worker. The sum is written to `flat`."""

    def __init__(self, layout: Layout, objective: Objective, workers: WorkerGroup, flat: Tensor) -> None:
        self._layout, self._objective, self._workers, self._flat = layout, objective, workers, flat
        self._gradients = layout.packed.zeros(len(workers.own)).reshape(len(workers.own), -1)
        self._shares = [Share(layout, gradient) for gradient in self._gradients]
        layout.add_up(self._gradients, flat.numpy(), 0, 1)  # a first start compiles here

    def take(self, shares: Shares, progress: float) -> tuple[Tensor, list[Metrics]]:
        if not shares:
            return self._flat.zero_(), []
        terms, names = self._terms(progress)
        means = self._workers.run(partial(self._of_share, place, *share, terms) for place, share in enumerate(shares))
        add_up, jobs = partial(self._layout.add_up, self._gradients[: len(shares)], self._flat.numpy()), len(shares)
        self._workers.run(partial(add_up, job, jobs) for job in range(jobs))
        if not math.isfinite(total := sum(sum(own.values()) for own in means)):
            raise FloatingPointError(f"{self._objective.name}: the loss is not finite ({total})")
        settings = {} if terms.learns_action_values else {"entropy_bonus": terms.entropy_bonus}
        return self._flat, [{name: own[name] for name in names} | settings for own in means]

    def _terms(self, progress: float) -> tuple[Terms, list[str]]:
        """And the metrics that the loss reports."""
        algorithm, config = self._objective.algorithm, self._objective.algorithm.config
        if isinstance(algorithm, DMC):
            return Terms(float(config.value_weight), True), ["action_value_loss", "value_loss"]
        is_mmd, names = (
            isinstance(algorithm, MMD),
            ["policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction"],
        )
        entropy = scheduled(config.entropy, config.final_entropy, progress)
        barrier = scheduled(config.log_barrier, config.final_log_barrier, progress)
        weights = map(float, (config.clip, MOST_LOG_RATIO, entropy, barrier, config.kl_weight * is_mmd))
        return Terms(float(config.value_weight), False, *weights), names + ["reverse_kl"] * is_mmd

    def _of_share(self, place: int, rollout: Rollout, minibatch: Minibatch, terms: Terms) -> Metrics:
        tensors = rollout.actions, rollout.log_policy, rollout.advantages, rollout.returns
        samples = Samples(rollout.states, rollout.masks.numpy().view(np.int8), *map(Tensor.numpy, tensors))
        weights = torch.ones(len(minibatch.rows)) if minibatch.weights is None else minibatch.weights
        return self._shares[place].take(samples, minibatch.rows.numpy(), weights.numpy(), terms)
