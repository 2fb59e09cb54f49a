"""How one agent did in a match. A game, played once from every seat, is one independent sample."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Flags, Floats
from ..games.table import Table
from ..results.base import Result
from ..results.intervals import Interval, Moments, mean_interval, rate_interval
from ..results.tables import Row, TextTable, count_of, figures, interval_columns, with_interval
from .duplicate import NO_FORFEIT, PlayedGames
from .reports import INTERVALS_NOTE


@dataclass(frozen=True, repr=False)
class Summary(Result):
    """How one agent did. Each `_ci` is a 95% confidence interval, as (low, high)."""

    games: int
    """The number of games, each of which was played once from every seat."""
    margin: float
    """The agent's score minus its opponents' mean, in points per hand. Higher is better in every game."""
    margin_ci: Interval
    """Infinite after a single game."""
    win_rate: float
    """The share of games won. A win that is shared with opponents counts as its share."""
    win_rate_ci: Interval
    sweep_rate: float | None
    """The share of hands that the agent swept, or None under rules without sweeps."""
    sweep_rate_ci: Interval | None
    forfeits: int = 0
    """How often the agent or its partner forfeited, under `on_illegal="forfeit"`. Each rotation is one chance."""
    opponent_forfeits: int = 0
    """How many times an opponent forfeited."""

    def to_rows(self) -> list[Row]:
        """One row, in which each interval is two columns, such as `margin_low` and `margin_high`."""
        return [
            {
                "games": self.games,
                **interval_columns("margin", self.margin, self.margin_ci),
                **interval_columns("win_rate", self.win_rate, self.win_rate_ci),
                **interval_columns("sweep_rate", self.sweep_rate, self.sweep_rate_ci),
                "forfeits": self.forfeits,
                "opponent_forfeits": self.opponent_forfeits,
            }
        ]

    def __str__(self) -> str:
        margin = "margin {} points a hand (95%: {} to {})".format(*figures(self.margin, self.margin_ci, sign="+"))
        wins = "win rate {}% ({}% to {}%)".format(*figures(*_as_percent(self.win_rate, self.win_rate_ci), decimals=1))
        text = f"{margin}, {wins}, {count_of(self.games, 'game')}"
        if self.forfeits or self.opponent_forfeits:
            text += f", {count_of(self.forfeits, 'forfeit')} by it and {self.opponent_forfeits:,} by the others"
        return text

    def __repr__(self) -> str:
        return f"<Summary: {self}>"

    def _text_tables(self) -> list[TextTable]:
        columns = {"Games": [f"{self.games:,}"]} | summary_columns([self])
        return [TextTable(columns, words=(), notes=[INTERVALS_NOTE])]


def summary_columns(summaries: Sequence[Summary]) -> dict[str, list[str]]:
    """The columns that show some summaries in a table. Sweeps and forfeits appear only where they can matter."""
    columns = {
        "Margin": [with_interval(each.margin, each.margin_ci, sign="+") for each in summaries],
        "Wins (%)": [_percent(each.win_rate, each.win_rate_ci) for each in summaries],
    }
    sweeps = [_percent(each.sweep_rate, each.sweep_rate_ci) for each in summaries]
    if any(sweeps):
        columns["Sweeps (%)"] = sweeps
    if any(each.forfeits or each.opponent_forfeits for each in summaries):
        columns["Forfeits"] = [f"{each.forfeits:,}" for each in summaries]
        columns["Others' forfeits"] = [f"{each.opponent_forfeits:,}" for each in summaries]
    return columns


def _percent(rate: float | None, ends: Interval | None) -> str:
    return "" if rate is None or ends is None else with_interval(*_as_percent(rate, ends), decimals=1)


def _as_percent(rate: float, ends: Interval) -> tuple[float, Interval]:
    return 100 * rate, (100 * ends[0], 100 * ends[1])


def summarise(table: Table, batches: Iterable[PlayedGames], place: int, self_play: bool) -> Summary:
    """How the agent at one place in a lineup did, in the same memory for any number of games."""
    margin, wins, sweeps = Moments(), Moments(), Moments()
    own_forfeits = all_forfeits = 0
    for played in batches:
        margin.add(margins(table, played)[:, place])
        wins.add(win_shares(table, played)[:, place])
        sweeps.add(sweep_shares(table, played)[:, place])
        own_forfeits += int(_offenders(table, played)[..., place].sum())
        all_forfeits += int((played.forfeits != NO_FORFEIT).sum())
    has_sweeps = table.description.sweep_score is not None
    # Against copies of itself an agent's true margin is zero, so a zero in every game is no coincidence.
    exactly_zero = self_play and margin.total_of_squares == 0
    return Summary(
        games=margin.count,
        margin=margin.mean,
        margin_ci=(0.0, 0.0) if exactly_zero else mean_interval(margin, surprising_margin(table)),
        win_rate=wins.mean,
        win_rate_ci=rate_interval(wins),
        sweep_rate=sweeps.mean if has_sweeps else None,
        sweep_rate_ci=rate_interval(sweeps) if has_sweeps else None,
        forfeits=own_forfeits,
        opponent_forfeits=all_forfeits - own_forfeits,
    )


def margins(table: Table, played: PlayedGames) -> Floats:
    """[games, agents]: points per hand ahead of the opponents' mean, as `margin` pays them, forfeits included."""
    _, rotations, hands, _ = played.hand_scores.shape
    totals = _exact_totals(table, played)
    unplayed_hands = np.isnan(played.hand_scores[..., :1]).sum(axis=2)  # [games, rotations, 1]
    penalty = (unplayed_hands * table.setup.worst_margin - 1) * table.description.score_unit
    totals = (totals + penalty * _offenders(table, played)).sum(axis=1)
    are_opponents = ~_are_partners(table)
    opponents = are_opponents[0].sum()
    leads = opponents * totals - totals @ are_opponents
    return np.asarray(leads / (opponents * rotations * hands * table.description.score_unit))


def win_shares(table: Table, played: PlayedGames) -> Floats:
    """[games, agents]: the share of the rotations won. After a forfeit, the other teams share the win."""
    totals, offenders = _exact_totals(table, played), _offenders(table, played)
    winners = np.where(offenders.any(axis=2, keepdims=True), ~offenders, totals == totals.max(axis=2, keepdims=True))
    winning_teams = winners.sum(axis=2, keepdims=True) / len(table.teams[0])
    return np.asarray((winners / winning_teams).mean(axis=1))


def sweep_shares(table: Table, played: PlayedGames) -> Floats:
    """[games, agents]: the share of the hands swept."""
    scores = played.hand_scores
    others_paid = (scores == table.description.sweep_score).sum(axis=3, keepdims=True) == table.num_players - 1
    return np.asarray(((scores == 0) & others_paid).mean(axis=(1, 2)))


def surprising_margin(table: Table) -> float:
    """How far from the mean the imaginary game of an interval lies.

    It is the worst margin that a hand can give, for one team's turn in the seats. Like the spread of a game's margin,
    it shrinks with the square root of the number of hands.
    """
    return abs(table.setup.worst_margin) / len(table.teams) / math.sqrt(table.num_hands)


def _exact_totals(table: Table, played: PlayedGames) -> NDArray[np.int64]:
    """[games, rotations, agents], in whole score units so that ties are exact. Higher is better."""
    scores = np.nan_to_num(played.hand_scores) * table.description.score_unit
    totals = np.rint(scores).astype(np.int64).sum(axis=2)
    return np.asarray(-totals if table.description.low_score_wins else totals)


def _offenders(table: Table, played: PlayedGames) -> Flags:
    """[games, rotations, agents]: who forfeited, and their partners."""
    return np.asarray(_are_partners(table)[played.forfeits] & (played.forfeits != NO_FORFEIT)[..., None])


def _are_partners(table: Table) -> Flags:
    """[agents, agents], true on the diagonal. Rotating the lineup keeps partners together."""
    teams = np.arange(table.num_players) % len(table.teams)
    return np.asarray(teams[:, None] == teams)
