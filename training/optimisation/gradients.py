"""The gradient of one step, summed over a rank's workers: by torch for any loss, or compiled for a built-in one."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ..algorithms.batch import Batch, Rollout
from ..algorithms.dmc import DMC
from ..algorithms.imitation import Imitation
from ..algorithms.mmd import MMD
from ..algorithms.objective import ANCHOR, Objective
from ..algorithms.ppo import MOST_LOG_RATIO
from ..compiled.gradient import Share
from ..compiled.layout import Layout
from ..compiled.loss_kernels import ACTION_VALUES, IMITATION, METRICS, POLICY_GRADIENT, Samples, Sums, Terms
from ..config.settings import scheduled
from ..networks.model import Model
from ..parallel.workers import WorkerGroup
from .minibatches import Minibatches

Shares = Sequence[tuple[Rollout, Minibatches]]
"""One for each worker that has any decisions."""
Metrics = dict[str, float]
GRADIENTS_AN_ADDER = 4
"""Adding up fewer takes less time than waking a thread."""


class TorchGradients:
    def __init__(self, model: Model, objective: Objective, workers: WorkerGroup, weights: Sequence[Tensor]) -> None:
        self._model, self._objective, self._workers, self._weights = model, objective, workers, weights

    def steps(self, shares: Shares, progress: float, count: int) -> Iterator[tuple[Tensor, list[Metrics]]]:
        """For each step, with the weights as they then are: the summed gradient as one vector, and the metrics."""
        size = sum(map(Tensor.numel, self._weights))
        for step in range(count):
            results = self._workers.run(partial(self._of_share, *share, step, progress) for share in shares)
            first, *others = [flat for flat, _ in results] or [torch.zeros(size, device=self._model.device)]
            yield sum(others, start=first), [metrics for _, metrics in results]

    def _of_share(self, rollout: Rollout, drawn: Minibatches, step: int, progress: float) -> tuple[Tensor, Metrics]:
        on_device = partial(torch.as_tensor, device=self._model.device)
        row_weights = None if drawn.weights is None else on_device(drawn.weights[step])
        batch = Batch(rollout, on_device(drawn.rows[step]), progress, row_weights)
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

    def steps(self, shares: Shares, progress: float, count: int) -> Iterator[tuple[Tensor, list[Metrics]]]:
        terms, names = self._terms(progress)
        settings = {"entropy_bonus": terms.entropy_bonus} if terms.kind == POLICY_GRADIENT else {}
        jobs = [self._jobs(share, *own, terms) for share, own in zip(self._shares, shares, strict=False)]
        add_up = partial(self._layout.add_up, self._gradients[: len(shares)], self._flat.numpy())
        adders = math.ceil(len(shares) / GRADIENTS_AN_ADDER)
        for step in range(count):
            means = np.array(self._workers.run(own[step] for own in jobs)).reshape(-1, len(METRICS))
            if not np.isfinite(means).all():
                raise FloatingPointError(f"{self._objective.name}: the loss is not finite ({means.sum()})")
            self._workers.run(partial(add_up, adder, adders) for adder in range(adders))
            rows = means[:, [METRICS.index(name) for name in names]].tolist()
            metrics = [dict(zip(names, row, strict=True)) | settings for row in rows]
            yield self._flat if shares else self._flat.zero_(), metrics

    def _terms(self, progress: float) -> tuple[Terms, list[str]]:
        """And the metrics that the loss reports."""
        algorithm, config = self._objective.algorithm, self._objective.algorithm.config
        value_weight = float(config.value_weight)
        if isinstance(algorithm, DMC):
            return Terms(value_weight, ACTION_VALUES), ["action_value_loss", "value_loss"]
        if isinstance(algorithm, Imitation):
            return Terms(value_weight, IMITATION), ["imitation_loss", "value_loss"]
        is_mmd = isinstance(algorithm, MMD)
        names = ["policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction"]
        names += ["reverse_kl"] * is_mmd + ["anchor_kl"] * bool(config.anchor)
        entropy = scheduled(config.entropy, config.final_entropy, progress)
        barrier = scheduled(config.log_barrier, config.final_log_barrier, progress)
        weights = config.clip, MOST_LOG_RATIO, entropy, barrier, config.kl_weight * is_mmd, config.anchor
        return Terms(value_weight, POLICY_GRADIENT, *map(float, weights)), names

    @staticmethod
    def _jobs(share: Share, rollout: Rollout, drawn: Minibatches, terms: Terms) -> list[Callable[[], Sums]]:
        """A worker's job in each step."""
        anchor = rollout.extras.get(ANCHOR, rollout.log_policy)
        tensors = rollout.actions, rollout.log_policy, rollout.advantages, rollout.returns, anchor
        samples = Samples(rollout.states, rollout.masks.numpy().view(np.int8), *map(Tensor.numpy, tensors))
        weights = np.ones(drawn.rows.shape, np.float32) if drawn.weights is None else drawn.weights
        return [partial(share.take, samples, *step, terms) for step in zip(drawn.rows, weights, strict=True)]
