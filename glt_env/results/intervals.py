"""95% confidence intervals. `docs/evaluation.md` and `docs/experiments.md` explain the methods."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..engine.arrays import Floats

Interval = tuple[float, float]

TAIL = 0.025
_NORMAL_QUANTILE = 1.959964
UNBOUNDED: Interval = (-math.inf, math.inf)
ROUNDING_ERROR = 1e-9
"""A figure that is smaller than this counts as zero."""


@dataclass
class Moments:
    """Running sums, which take the same memory for any number of samples."""

    count: int = 0
    total: float = 0.0
    total_of_squares: float = 0.0

    def add(self, samples: Floats) -> None:
        self.count += len(samples)
        self.total += float(samples.sum())
        self.total_of_squares += float(np.square(samples).sum())

    @property
    def mean(self) -> float:
        return self.total / self.count

    @property
    def squared_deviations(self) -> float:
        return max(self.total_of_squares - self.total * self.mean, 0.0)


class PerHand:
    """Running sums for a total per hand, or for the difference of two, where games vary in their number of hands.

    The estimate is all the games' totals over all their hands. A game is still the only independent sample, so the
    spread comes from the delta method (Cochran, 1977, Sampling Techniques, chapter 6).

    Args:
        games: [games, 4]: a total and its hands, and then the total and the hands to be subtracted.
    """

    def __init__(self, games: Floats | None = None) -> None:
        self.count, self._sums, self._products = 0, np.zeros(4), np.zeros((4, 4))
        if games is not None:
            self.add(games)

    def add(self, games: Floats) -> None:
        self.count += len(games)
        self._sums += games.sum(axis=0)
        self._products += games.T @ games

    @property
    def mean(self) -> float:
        total, hands, minus, its_hands = self._sums.tolist()
        return float(total / hands - minus / its_hands) if hands else math.nan

    @property
    def squared_deviations(self) -> float:
        return max(float(self._gradient @ self._products @ self._gradient), 0.0)

    def samples(self, games: Floats) -> Floats:
        """A number for each game. Together they have the estimate as their mean, and its spread."""
        return np.asarray(self.mean + games @ self._gradient)

    @property
    def _gradient(self) -> Floats:
        total, hands, minus, its_hands = self._sums / self.count
        return np.array([1 / hands, -total / hands**2, -1 / its_hands, minus / its_hands**2])


class Variance(NamedTuple):
    """An estimate of the variance that one source of noise gives a mean."""

    value: float
    degrees_of_freedom: float


def mean_interval(samples: Moments | PerHand, surprise: float) -> Interval:
    """Student's t interval, with one imaginary sample added to the variance, `surprise` away from the mean.

    A game's margin is often exactly zero and sometimes large, so a few games can show little or no spread by chance.
    The imaginary game keeps the interval wide enough then, and its effect fades as the games grow in number.
    """
    if samples.count < 2 or math.isnan(samples.mean):
        return UNBOUNDED
    variance = (samples.squared_deviations + surprise**2) / samples.count
    return student_interval(samples.mean, [Variance(variance / samples.count, samples.count)])


def rate_interval(samples: Moments) -> Interval:
    """The Clopper-Pearson interval at an effective number of trials, for samples that lie between 0 and 1.

    A game is several dependent trials, one from each seat, so it counts as more than one trial and not as a fixed
    number. The effective number is the one at which independent trials would vary as much as the games did: Korn and
    Graubard (1998), Survey Methodology 24(2). As in `mean_interval`, the variance includes one imaginary game.
    """
    from scipy.special import betaincinv

    games, rate = samples.count, samples.mean
    largest_variance = rate * (1 - rate)
    trials = float(games)
    if largest_variance > 0:
        variance = (samples.squared_deviations + largest_variance) / games
        small_sample_discount = (_NORMAL_QUANTILE / student_quantile(games)) ** 2
        trials *= max(largest_variance / variance * small_sample_discount, 1.0)
    successes, failures = rate * trials, (1 - rate) * trials
    low = float(betaincinv(successes, failures + 1, TAIL)) if successes > 0 else 0.0
    high = float(betaincinv(successes + 1, failures, 1 - TAIL)) if failures > 0 else 1.0
    return low, high


def student_interval(mean: float, sources: Sequence[Variance]) -> Interval:
    """Student's t interval for a mean with independent sources of noise.

    The degrees of freedom are Satterthwaite's, as in Welch's test. A source with none makes it unbounded. So do
    samples that all agree, since they may do so by chance.
    """
    if not sources:
        return mean, mean
    variance = sum(source.value for source in sources)
    if any(source.degrees_of_freedom < 1 for source in sources) or variance < ROUNDING_ERROR**2:
        return UNBOUNDED
    degrees_of_freedom = 1 / sum((source.value / variance) ** 2 / source.degrees_of_freedom for source in sources)
    half_width = student_quantile(degrees_of_freedom) * math.sqrt(variance)
    return mean - half_width, mean + half_width


def student_quantile(degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit  # imported here because it takes a fifth of a second

    return float(stdtrit(degrees_of_freedom, 1 - TAIL))


class Sample(NamedTuple):
    """The measurements of a group of runs, which all played the same deals."""

    values: Floats
    """[runs, deals]. An exact measure, which has no deals, has one column."""
    fixed: bool = False
    """Whether the group is one fixed agent, which stands for no other seeds."""


def interval_over_seeds_and_deals(first: Sample, second: Sample | None, surprise: float) -> Interval:
    """For the first group's mean, or with a second group for the first's mean minus the second's.

    The model is that of a two-way analysis of variance with random effects. A run's margin in one game is its group's
    true margin, plus an effect of the run's seed, plus an effect of the deal, plus noise. So the mean of S runs over D
    deals has

        variance = (seed variance + noise variance / D) / S  +  deal variance / D.

    The first term is estimated by the spread of the runs' means. In a difference between two groups, whatever a deal
    does to both of them cancels out of the second.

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
    if len(from_seeds) == 2 or any(source.degrees_of_freedom < 1 for source in sources):
        return student_interval(mean, sources)
    # When one group's few seeds agree by chance, Satterthwaite's rule credits them with the deals' degrees of freedom,
    # and misses up to 13% of the time. Giving each source its own t avoids that.
    half_width = math.hypot(*(student_quantile(degrees) * math.sqrt(variance) for variance, degrees in sources))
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
