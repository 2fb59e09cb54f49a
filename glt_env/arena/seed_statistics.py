"""Intervals for groups of runs that all played the same deals.

The model is that of a two-way analysis of variance with random effects. A run's margin in one game is its group's true
margin, plus an effect of the run's seed, plus an effect of the deal, plus noise. So the mean of S runs over D deals has

    variance = (seed variance + noise variance / D) / S  +  deal variance / D.

The first term is estimated by the spread of the runs' means. In a difference between two groups, whatever a deal does
to both of them cancels out of the second.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..results.intervals import UNBOUNDED, Interval, Variance, student_interval
from .scoring import Floats


class Sample(NamedTuple):
    """One group's measurements."""

    values: Floats
    """[runs, deals]. An exact measure, which has no deals, has one column."""
    fixed: bool = False
    """Whether the group is one fixed agent, which stands for no other seeds."""


def interval_over_seeds_and_deals(first: Sample, second: Sample | None, surprise: float) -> Interval:
    """For the first group's mean, or with a second group for the first's mean minus the second's.

    Args:
        surprise: the imaginary game of `mean_interval`, which keeps a few deals from showing no spread.
    """
    groups = [first] if second is None else [first, second]
    by_deal = first.values.mean(axis=0) - (0 if second is None else second.values.mean(axis=0))
    deals = len(by_deal)
    if deals < 2:
        return UNBOUNDED
    # The runs' means already carry the noise, so it is taken out of the deals' spread in order to count it once.
    noise = sum(_noise_variance(group.values) / len(group.values) for group in groups)
    deal_variance = max(float(by_deal.var(ddof=1)) - noise, 0.0) + surprise**2 / deals
    mean, from_seeds = float(by_deal.mean()), _seed_variances(groups)
    sources = [*from_seeds, Variance(deal_variance / deals, deals - 1)]
    if len(from_seeds) == 2:
        return student_interval(mean, sources)
    # When one group's few seeds agree by chance, Satterthwaite's rule credits them with the deals' degrees of freedom,
    # and misses up to 13% of the time. Giving each source its own t avoids that.
    half_width = math.hypot(*(student_interval(0, [source])[1] for source in sources))
    return mean - half_width, mean + half_width


def interval_over_seeds(first: Sample, second: Sample | None) -> Interval:
    """The same for an exact measure: Student's interval for one group, and Welch's for a difference."""
    mean = first.values.mean() - (0 if second is None else second.values.mean())
    return student_interval(float(mean), _seed_variances([first] if second is None else [first, second]))


def _seed_variances(groups: Sequence[Sample]) -> list[Variance]:
    variances = []
    for group in groups:
        runs = len(group.values)
        if not group.fixed:
            spread = float(group.values.mean(axis=1).var(ddof=1)) if runs > 1 else np.inf
            variances.append(Variance(spread / runs, runs - 1))
    return variances


def _noise_variance(values: Floats) -> float:
    runs, deals = values.shape
    if runs < 2:
        return 0.0
    residuals = values - values.mean(axis=0) - values.mean(axis=1, keepdims=True) + values.mean()
    return float(np.square(residuals).sum() / ((runs - 1) * (deals - 1)))
