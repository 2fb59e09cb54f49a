"""The points that a card lost, measured so that the noise of the search does not inflate them.

The largest of several noisy values is too high on average, so "best value minus the played card's value" would find
losses even in perfect play. As in double Q-learning (van Hasselt, 2010, "Double Q-learning"), one set of searches
therefore chooses the better card, and a second, independent set measures it against the card that was played.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...engine.arrays import Floats, Integers

EQUAL = 1e-6
Search = Callable[[Integers], Floats]
"""Runs one fresh search for each of the given decisions, and returns [those decisions, cards], NaN where illegal."""


class Loss(NamedTuple):
    """The verdict on one decision."""

    values: Floats
    """[cards]: the mean of the measuring searches if there were any, and otherwise that of the choosing ones."""
    better: int | None = None
    """The card that the choosing searches preferred to the played one."""
    apparent: float = 0.0
    """By how much they preferred it. This is too high on average, and serves only to rank decisions."""
    points: float = 0.0
    """The better card's lead in the measuring searches. It is unbiased, so it can come out negative."""
    standard_error: float = 0.0


def measure_losses(search: Search, played: Integers, searches: int) -> list[Loss]:
    """The loss of each played card, from up to `searches // 2` choosing searches and `searches` measuring ones."""
    chosen_on = _choose(search, played, searches // 2)
    leads = _leads(chosen_on, played)
    losses = [Loss(values) for values in chosen_on]
    doubtful = np.flatnonzero(leads > 0)
    if not doubtful.size:
        return losses
    fresh = np.stack([search(doubtful) for _ in range(searches)], axis=1)
    for decision, values in zip(doubtful.tolist(), fresh, strict=True):  # values: [searches, cards]
        better = int(np.nanargmax(chosen_on[decision]))
        # Both cards are played out in the same worlds, so their difference is much less noisy than either.
        differences = values[:, better] - values[:, played[decision]]
        # Searches may all agree by chance, so they count as if one of them had found no difference.
        spread = differences.std(ddof=1) if np.ptp(differences) > EQUAL else leads[decision] / np.sqrt(searches)
        losses[decision] = Loss(
            values=values.mean(axis=0),
            better=better,
            apparent=float(leads[decision]),
            points=float(differences.mean()),
            standard_error=float(spread / np.sqrt(searches)),
        )
    return losses


def exact_losses(search: Search, played: Integers) -> list[Loss]:
    """From one search that has no noise."""
    values = search(np.arange(len(played)))
    pairs = zip(values, _leads(values, played).tolist(), strict=True)
    return [Loss(own, int(np.nanargmax(own)), lead, lead) if lead else Loss(own) for own, lead in pairs]


def _choose(search: Search, played: Integers, searches: int) -> Floats:
    """[decisions, cards]: mean values. The search of a decision stops as soon as the played card is in the lead."""
    doubtful = np.arange(len(played))
    means = search(doubtful)
    for count in range(2, searches + 1):
        doubtful = doubtful[_leads(means[doubtful], played[doubtful]) > 0]
        if not doubtful.size:
            break
        means[doubtful] += (search(doubtful) - means[doubtful]) / count
    return means


def _leads(values: Floats, played: Integers) -> Floats:
    """By how much the best card beats the played one. Equivalent cards differ by rounding at most."""
    leads = np.nanmax(values, axis=1) - values[np.arange(len(played)), played]
    return np.where(leads > EQUAL, leads, 0.0)
