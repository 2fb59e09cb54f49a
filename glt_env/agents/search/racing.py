"""Trying actions in rounds of worlds, and dropping those that fall clearly behind (Maron and Moore, 1993)."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from ...engine.arrays import Floats, Integers

Round = TypeVar("Round")
CLEARLY_WORSE = 1.5
"""In standard errors."""


def race(
    actions: Integers,
    rounds: Iterable[Round],
    trial: Callable[[Integers, Round], Floats],
    bonuses: Floats | None,
    surprise: float = 0.0,
) -> Floats:
    """Each action's mean margin. Given their bonuses, it drops the losers early, leaving NaN.

    Args:
        trial: gives the margins [worlds, actions] of some actions in a round's worlds.
        surprise: an action also stays in while a gain of this much, in one world, would put it first.
    """
    alive, margins = np.arange(len(actions)), np.empty((0, len(actions)))  # [worlds so far, actions that are alive]
    for worlds in rounds:
        if bonuses is not None and len(margins) > 1:
            kept = _still_in_the_running(margins + bonuses[alive], surprise)
            alive, margins = alive[kept], margins[:, kept]
            if len(alive) == 1:
                break
        margins = np.concatenate([margins, trial(actions[alive], worlds)])
    means = np.full(len(actions), np.nan)
    means[alive] = margins.mean(axis=0)
    return means


def _still_in_the_running(scores: Floats, surprise: float) -> Integers:
    """The columns of [worlds, actions] that are not clearly worse than the best, compared world by world."""
    deficits = scores[:, [scores.mean(axis=0).argmax()]] - scores
    errors = deficits.std(axis=0, ddof=1) / np.sqrt(len(scores))
    return np.flatnonzero(deficits.mean(axis=0) <= CLEARLY_WORSE * errors + surprise / len(scores))
