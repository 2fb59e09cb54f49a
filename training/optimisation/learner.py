"""The learning half of an update: gradient steps on the decisions that the workers collected."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

import glt_env

from ..algorithms.batch import Rollout
from ..algorithms.objective import Objective
from ..compiled.layout import Layout
from ..config.settings import Config
from ..networks.model import Model
from ..networks.suit_network import SuitModel
from ..parallel.workers import WorkerGroup
from .gradients import CompiledGradients, TorchGradients
from .minibatches import draw_minibatches, plan_epoch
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
        self.layout = _layout(model, self.optimiser)
        self._gradients: TorchGradients | CompiledGradients = TorchGradients(
            model, objective, workers, self.optimiser.parameters
        )

    def train_too(self, weights: list[Tensor]) -> None:
        """Call this once the algorithm has started, with the weights that it and the loss have of their own."""
        if weights:
            self.parts, self._part_weights = torch.optim.Adam(weights, betas=ADAM_BETAS), weights
        shared = self._objective, self._workers
        if self.layout and self._objective.is_built_in("loss") and not weights:
            self._gradients = CompiledGradients(self.layout, *shared, self.optimiser.gradient)
        else:
            self._gradients = TorchGradients(self._model, *shared, self.optimiser.parameters + weights)

    @property
    def is_compiled(self) -> bool:
        return isinstance(self._gradients, CompiledGradients)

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
                advantages, own_seed = rollout.advantages.cpu().numpy(), glt_env.derive_seed(seed, "minibatches")
                shares.append((rollout, draw_minibatches(config, advantages, plan, own_seed)))

        rate_scale = min(0.1 + progress / WARM_UP, 1 - progress)
        history = []
        self._model.train()
        for summed, of_workers in self._gradients.steps(shares, progress, config.epochs * plan.steps):
            norm = self._step(workers.ranks.sum(summed), rate_scale)
            history += [metrics | {"grad_norm": norm} for metrics in of_workers]

        return {
            "decisions": moments.decisions,
            **_means([metrics for of_rank in workers.ranks.gather(history) for metrics in of_rank]),
            "rate_scale": rate_scale,
            "explained_variance": moments.explained_variance,
        }

    def _step(self, summed: Tensor, rate_scale: float) -> float:
        """Follow the mean of the workers' gradients, and return the norm of the network's."""
        config, gradient = self._config, self.optimiser.gradient
        norm = self._clip(torch.div(summed[: len(gradient)], self._workers.size, out=gradient))
        changed = self.layout.refresh if self.layout and self.is_compiled else None
        self.optimiser.step(
            rate_scale * config.learning_rate, rate_scale * config.adam_rate, self._workers.run, changed
        )
        if self.parts is not None:
            self._step_parts(self.parts, summed[len(gradient) :] / self._workers.size, rate_scale * config.adam_rate)
        return norm

    def _clip(self, gradient: Tensor) -> float:
        """Returns its norm before clipping."""
        norm = float(gradient.norm())
        if not math.isfinite(norm):
            raise FloatingPointError(f"the gradient of {self._objective.name} is not finite")
        if norm > self._config.max_grad_norm:
            gradient *= self._config.max_grad_norm / norm
        return norm

    def _step_parts(self, adam: torch.optim.Adam, gradient: Tensor, rate: float) -> None:
        """They are clipped by themselves, so a part that is slow to learn does not hold the policy back."""
        self._clip(gradient)
        pieces = gradient.split([*map(Tensor.numel, self._part_weights)])
        for weight, own in zip(self._part_weights, pieces, strict=True):
            weight.grad = own.view_as(weight).to(weight) if own.any() else None  # an unused weight stays as it is
        adam.param_groups[0]["lr"] = rate
        adam.step()
        adam.zero_grad()

    def _moments(self, rollouts: list[Rollout | None]) -> Moments:
        count, *sums = self._workers.sum([_sums(rollout) for rollout in rollouts]).tolist()
        means = [total / max(count, 1) for total in sums]
        advantage, error, own_return = (max(means[i + 1] - means[i] ** 2, LEAST_VARIANCE) for i in (0, 2, 4))
        return Moments(int(count), means[0], advantage, explained_variance=1 - error / own_return)


def _layout(model: Model, optimiser: Optimiser) -> Layout | None:
    is_all_trained = all(weight.requires_grad for weight in model.parameters())
    if not (isinstance(model, SuitModel) and model.is_compiled() and is_all_trained):
        return None
    arrays = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    return Layout(model.compiled, arrays, list(optimiser.weights()), optimiser.flat.numpy())


def _sums(rollout: Rollout | None) -> Tensor:
    """The number of decisions, and the sum and the sum of squares of the advantages, critic's errors and returns."""
    if rollout is None:
        return torch.zeros(7, dtype=torch.float64)
    advantages, returns, values = (part.cpu().numpy() for part in (rollout.advantages, rollout.returns, rollout.values))
    columns = np.array([advantages, returns[:, 0] - values[:, 0], returns[:, 0]], np.float64)
    sums = np.column_stack([columns.sum(axis=1), np.square(columns).sum(axis=1)])
    return torch.from_numpy(np.append(len(rollout), sums))


def _means(history: list[dict[str, float]]) -> dict[str, float]:
    """Each metric's mean over the steps that reported it. The sum is exact, so the workers' order does not matter."""
    names = dict.fromkeys(name for metrics in history for name in metrics)
    columns = {name: [metrics[name] for metrics in history if name in metrics] for name in names}
    return {name: math.fsum(column) / len(column) for name, column in columns.items()}
