"""Which decisions each gradient step learns from.

Most decisions go much as the critic expected, and teach little. With `sample_share` below 1, only that share is drawn,
with a preference for large advantages, and each one's gradient is divided by its chance of being drawn. That is
importance sampling, so the expected gradient is the same. The idea of learning from the largest advantages is from
Sokota et al., 2025 (https://arxiv.org/abs/2511.07312).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.settings import Config

MOST_LEFT_OUT = 0.1
BASE_PRIORITY = 0.25
"""Added to the size of each normalised advantage, so that every decision can be drawn."""


class Plan(NamedTuple):
    """How every worker spends an epoch. It follows from the total, so that all of them take the same steps."""

    steps: int
    size: int


class Minibatches(NamedTuple):
    """One worker's, for all epochs."""

    rows: NDArray[np.int64]
    """[steps, size]. They have one size, so some rows repeat or are left out."""
    weights: NDArray[np.float32] | None
    """What to multiply each row's gradient by; None if all rows were equally likely."""


def plan_epoch(config: Config, decisions: int, workers: int) -> Plan:
    used = math.ceil(config.sample_share * decisions)
    exact = used / config.minibatch_size
    steps = max(round(exact), math.ceil((1 - MOST_LEFT_OUT) * exact))
    return Plan(steps, math.ceil(min(config.minibatch_size, used) / workers))


def draw_minibatches(config: Config, advantages: NDArray[np.float32], plan: Plan, seed: int) -> Minibatches:
    random = np.random.default_rng(seed)
    if config.sample_share == 1:
        epochs = [np.resize(random.permutation(len(advantages)), plan) for _ in range(config.epochs)]
        return Minibatches(np.concatenate(epochs, dtype=np.int64), None)
    priorities = np.abs(advantages) + np.float32(BASE_PRIORITY)
    rows = np.concatenate([_systematic_sample(priorities, plan, random) for _ in range(config.epochs)], dtype=np.int64)
    return Minibatches(rows, priorities.mean() / priorities[rows])


def _systematic_sample(priorities: NDArray[np.float32], plan: Plan, random: np.random.Generator) -> NDArray[np.int64]:
    """Rows in proportion to their priorities, drawn at even steps so that as few as possible repeat, then shuffled."""
    cumulative, count = priorities.cumsum(dtype=np.float64), plan.steps * plan.size
    points = (np.arange(count) + random.random()) / count * cumulative[-1]
    return random.permutation(np.searchsorted(cumulative, points)).reshape(plan)
