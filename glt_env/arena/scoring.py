"""From a match's hand scores to each game's margins, wins and sweeps. Every result is [games, agents]."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Floats
from ..games.table import Table

NO_FORFEIT = NOT_PLAYED = -1


class PlayedGames(NamedTuple):
    """Some or all of a match's games. `Match` describes the fields."""

    seeds: NDArray[np.uint64]
    hand_scores: Floats
    moves: NDArray[np.int8]
    forfeits: NDArray[np.int8]


def joined(parts: Iterable[PlayedGames]) -> PlayedGames:
    return PlayedGames(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def margins(table: Table, played: PlayedGames) -> Floats:
    """Points per hand ahead of the others' mean: what the `margin` reward pays, forfeits included."""
    _, rotations, hands, agents = played.hand_scores.shape
    totals = _exact_totals(table, played)
    unplayed_hands = np.isnan(played.hand_scores[..., :1]).sum(axis=2)  # [games, rotations, 1]
    penalty = (unplayed_hands * table.setup.worst_margin - 1) * table.description.score_unit
    totals = (totals + penalty * _offenders(played)).sum(axis=1)
    leads = agents * totals - totals.sum(axis=1, keepdims=True)
    return np.asarray(leads / ((agents - 1) * rotations * hands * table.description.score_unit))


def win_shares(table: Table, played: PlayedGames) -> Floats:
    """The share of the rotations won. After a forfeit, the other players share the win."""
    totals, offenders = _exact_totals(table, played), _offenders(played)
    winners = np.where(offenders.any(axis=2, keepdims=True), ~offenders, totals == totals.max(axis=2, keepdims=True))
    return np.asarray((winners / winners.sum(axis=2, keepdims=True)).mean(axis=1))


def sweep_shares(table: Table, played: PlayedGames) -> Floats:
    """The share of the hands swept."""
    scores = played.hand_scores
    others_paid = (scores == table.description.sweep_score).sum(axis=3, keepdims=True) == table.num_players - 1
    return np.asarray(((scores == 0) & others_paid).mean(axis=(1, 2)))


def surprising_margin(table: Table) -> float:
    """How far from the mean the imaginary game of an interval lies.

    It is the worst margin that a hand can give, in one rotation only. Like the spread of a game's margin, it shrinks
    with the square root of the number of hands.
    """
    return abs(table.setup.worst_margin) / table.num_players / math.sqrt(table.num_hands)


def _exact_totals(table: Table, played: PlayedGames) -> NDArray[np.int64]:
    """[games, rotations, agents], in whole score units so that ties are exact. Higher is better."""
    scores = np.nan_to_num(played.hand_scores) * table.description.score_unit
    totals = np.rint(scores).astype(np.int64).sum(axis=2)
    return np.asarray(-totals if table.description.low_score_wins else totals)


def _offenders(played: PlayedGames) -> NDArray[np.bool_]:
    """[games, rotations, agents]"""
    return np.asarray(played.forfeits[..., None] == np.arange(played.hand_scores.shape[3]))
