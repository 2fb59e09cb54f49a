"""Means with 95% intervals. A game, played once from every seat, is one independent sample."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..games.core.description import Description

Floats = NDArray[np.float64]
Interval = tuple[float, float]

_NORMAL = 1.959964
_STUDENT = (math.inf, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447)


@dataclass(frozen=True)
class Summary:
    """How one agent did. Each interval is 95%, over the games."""

    games: int
    margin: float
    """Its score less the other players' mean, in points a hand. Higher is better in every game."""
    margin_ci: Interval
    win_rate: float
    """A shared win counts as its share."""
    win_rate_ci: Interval
    sweep_rate: float | None
    """The share of hands that it swept; None in a game without sweeps."""
    sweep_rate_ci: Interval | None

    def __str__(self) -> str:
        return (
            f"margin {self.margin:+.2f} points a hand (95%: {self.margin_ci[0]:+.2f} to {self.margin_ci[1]:+.2f}), "
            f"win rate {self.win_rate:.1%} ({self.win_rate_ci[0]:.1%} to {self.win_rate_ci[1]:.1%}), "
            f"{self.games:,} games"
        )


class Tally:
    """Running sums for one agent, which take the same memory for any number of games."""

    def __init__(self, description: Description, agent: int) -> None:
        self._description, self._agent = description, agent
        self._games, self._sums, self._squares = 0, np.zeros(3), np.zeros(3)

    def add(self, hand_scores: Floats) -> None:
        """`hand_scores` is [games, rotations, hands, agents]."""
        measures = (margins, win_shares, _sweeps)
        samples = np.stack([measure(self._description, hand_scores)[:, self._agent] for measure in measures])
        self._games += len(hand_scores)
        self._sums += samples.sum(axis=1)
        self._squares += np.square(samples).sum(axis=1)

    def summary(self) -> Summary:
        means = self._sums / self._games
        errors = np.sqrt(np.maximum(self._squares / self._games - means**2, 0) / max(self._games - 1, 1))
        reach = _student(self._games - 1) * errors if self._games > 1 else np.full(3, math.inf)
        (margin, wins, sweeps), (margin_reach, wins_reach, sweeps_reach) = means.tolist(), reach.tolist()
        has_sweeps = self._description.sweep_score is not None
        return Summary(
            games=self._games,
            margin=margin,
            margin_ci=(margin - margin_reach, margin + margin_reach),
            win_rate=wins,
            win_rate_ci=self._rate_interval(wins, wins_reach),
            sweep_rate=sweeps if has_sweeps else None,
            sweep_rate_ci=self._rate_interval(sweeps, sweeps_reach) if has_sweeps else None,
        )

    def _rate_interval(self, rate: float, reach: float) -> Interval:
        # Games that all agree show no spread, yet the share `unseen` could still go any other way.
        if reach < 1e-6:
            unseen = 1 - 0.025 ** (1 / self._games)
            return rate * (1 - unseen), rate + (1 - rate) * unseen
        return max(rate - reach, 0.0), min(rate + reach, 1.0)


def margins(description: Description, hand_scores: Floats) -> Floats:
    """[games, agents], in points a hand."""
    _, rotations, hands, agents = hand_scores.shape
    totals = _exact_totals(description, hand_scores).sum(axis=1)
    leads = agents * totals - totals.sum(axis=1, keepdims=True)
    return np.asarray(leads / ((agents - 1) * rotations * hands * description.score_unit))


def win_shares(description: Description, hand_scores: Floats) -> Floats:
    """[games, agents]"""
    totals = _exact_totals(description, hand_scores)
    winners = totals == totals.max(axis=2, keepdims=True)
    return np.asarray((winners / winners.sum(axis=2, keepdims=True)).mean(axis=1))


def _sweeps(description: Description, hand_scores: Floats) -> Floats:
    others_swept = (hand_scores == description.sweep_score).sum(axis=3, keepdims=True) == hand_scores.shape[3] - 1
    return np.asarray(((hand_scores == 0) & others_swept).mean(axis=(1, 2)))


def _exact_totals(description: Description, hand_scores: Floats) -> NDArray[np.int64]:
    """[games, rotations, agents], in whole score units, and higher is better."""
    totals = np.rint(hand_scores * description.score_unit).astype(np.int64).sum(axis=2)
    return np.asarray(-totals if description.low_score_wins else totals)


def _student(freedom: int) -> float:
    """Student's t at 97.5%: from a table, then from its expansion about the normal."""
    if freedom < len(_STUDENT):
        return _STUDENT[freedom]
    z = _NORMAL
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
