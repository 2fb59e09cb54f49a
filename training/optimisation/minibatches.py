"""Which decisions each gradient step learns from.

Most decisions go much as the critic expected, and teach little. With `sample_share` below 1, only that share is drawn,
with a preference for large advantages, and each one's gradient is divided by its chance of being drawn. That is
importance sampling, so the expected gradient is the same. The idea of learning from the largest advantages is from
Sokota et al., 2025 (https://arxiv.org/abs/2511.07312).
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..algorithms.batch import Rollout
from ..config.settings import Config

MOST_LEFT_OUT = 0.1
BASE_PRIORITY = 0.25
"""Added to the size of each normalised advantage, so that every decision can be drawn."""


class Plan(NamedTuple):
    """How every worker spends an epoch. It follows from the total, so that all of them take the same steps."""

    steps: int
    size: int


class Minibatch(NamedTuple):
    rows: Tensor
    weights: Tensor | None
    """What to multiply each row's gradient by; None if all rows were equally likely."""


def plan_epoch(config: Config, decisions: int, workers: int) -> Plan:
    used = math.ceil(config.sample_share * decisions)
    exact = used / config.minibatch_size
    steps = max(round(exact), math.ceil((1 - MOST_LEFT_OUT) * exact))
    return Plan(steps, math.ceil(min(config.minibatch_size, used) / workers))


def draw_minibatches(config: Config, rollout: Rollout, plan: Plan, seed: int) -> list[Minibatch]:
    """One worker's minibatches for all epochs. They have one shape, so some rows repeat or are left out."""
    random, device = np.random.default_rng(seed), rollout.actions.device
    if config.sample_share == 1:
        epochs = [np.resize(random.permutation(len(rollout)), plan) for _ in range(config.epochs)]
        return [Minibatch(rows, None) for rows in torch.tensor(np.concatenate(epochs), dtype=torch.int64).to(device)]
    priorities = rollout.advantages.abs() + BASE_PRIORITY
    weights = priorities.mean() / priorities
    epochs = [_systematic_sample(priorities, plan, random) for _ in range(config.epochs)]
    drawn = torch.tensor(np.concatenate(epochs), dtype=torch.int64).to(device)
    return list(map(Minibatch, drawn, weights[drawn]))


def _systematic_sample(priorities: Tensor, plan: Plan, random: np.random.Generator) -> NDArray[np.int64]:
    """Rows in proportion to their priorities, drawn at even steps so that as few as possible repeat, then shuffled."""
    cumulative, count = priorities.cpu().numpy().cumsum(dtype=np.float64), plan.steps * plan.size
    points = (np.arange(count) + random.random()) / count * cumulative[-1]
    return random.permutation(np.searchsorted(cumulative, points)).reshape(plan)
