"""How one agent did in a match. A game, played once from every seat, is one independent sample."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..engine.arrays import Flags, Floats, Integers
from ..games.table import Table
from ..results.base import Result
from ..results.intervals import Interval, Moments, PerHand, mean_interval, rate_interval
from ..results.tables import Row, TextTable, count_of, figures, interval_columns, with_interval
from .duplicate import NO_FORFEIT, PlayedGames
from .reports import INTERVALS_NOTE


@dataclass(frozen=True, repr=False)
class Summary(Result):
    """How one agent did. Each `_ci` is a 95% confidence interval, as (low, high)."""

    games: int
    """The number of games, each of which was played once in every seating."""
    margin: float
    """The agent's score minus its opponents' mean, in points per hand. Higher is better in every game.

    Its own copies are not its opponents. In a cooperative game the margin is the team's score.
    """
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
    points: float | None = None
    """The agent's mean score a hand, in the game's own points. None in a result that an earlier release stored."""
    points_ci: Interval | None = None
    imps: float | None = None
    """In bridge, the International Match Points that it gains a board. Otherwise None."""
    imps_ci: Interval | None = None
    peeked: bool = False
    """Whether an agent at the table was an oracle, which saw every card."""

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
                **interval_columns("points", self.points, self.points_ci),
                **interval_columns("imps", self.imps, self.imps_ci),
                "peeked": self.peeked,
            }
        ]

    def __str__(self) -> str:
        margin = "margin {} points a hand (95%: {} to {})".format(*figures(self.margin, self.margin_ci, sign="+"))
        wins = "win rate {}% ({}% to {}%)".format(*figures(*_as_percent(self.win_rate, self.win_rate_ci), decimals=1))
        if self.imps is not None and self.imps_ci is not None:
            margin += ", {} IMPs a board ({} to {})".format(*figures(self.imps, self.imps_ci, sign="+"))
        text = f"{margin}, {wins}, {count_of(self.games, 'game')}"
        if self.forfeits or self.opponent_forfeits:
            text += f", {count_of(self.forfeits, 'forfeit')} by it and {self.opponent_forfeits:,} by the others"
        return text + ", with an agent that peeked" * self.peeked

    def __repr__(self) -> str:
        return f"<Summary: {self}>"

    def _text_tables(self) -> list[TextTable]:
        columns = {"Games": [f"{self.games:,}"]} | summary_columns([self])
        return [TextTable(columns, words=(), notes=[INTERVALS_NOTE])]


def summary_columns(summaries: Sequence[Summary]) -> dict[str, list[str]]:
    """The columns that show some summaries in a table. Each appears only where it can matter."""
    columns = {
        "Margin": [_cell(each.margin, each.margin_ci, sign="+") for each in summaries],
        "IMPs": [_cell(each.imps, each.imps_ci, sign="+") for each in summaries],
        "Points": [_cell(each.points, each.points_ci) for each in summaries],
        "Wins (%)": [_percent(each.win_rate, each.win_rate_ci) for each in summaries],
        "Sweeps (%)": [_percent(each.sweep_rate, each.sweep_rate_ci) for each in summaries],
    }
    columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    if any(each.forfeits or each.opponent_forfeits for each in summaries):
        columns["Forfeits"] = [f"{each.forfeits:,}" for each in summaries]
        columns["Others' forfeits"] = [f"{each.opponent_forfeits:,}" for each in summaries]
    if any(each.peeked for each in summaries):
        columns["Somebody peeked"] = ["yes" if each.peeked else "no" for each in summaries]
    return columns


def _cell(value: float | None, ends: Interval | None, sign: str = "") -> str:
    return "" if value is None or ends is None or math.isnan(value) else with_interval(value, ends, sign=sign)


def _percent(rate: float | None, ends: Interval | None) -> str:
    return "" if rate is None or ends is None else with_interval(*_as_percent(rate, ends), decimals=1)


def _as_percent(rate: float, ends: Interval) -> tuple[float, Interval]:
    return 100 * rate, (100 * ends[0], 100 * ends[1])


Side = tuple[PlayedGames, Flags]
"""Some games of one lineup, and the places in it that the measured agent holds."""


def side_of(table: Table, players: Sequence[int], place: int) -> Flags:
    """The place's team, and any others that are copies of it, unless all are. `players` is that of `Duplicate`."""
    members = [sorted(np.array(players)[team].tolist()) for team in _are_partners(table)]
    alike = np.array([team == members[place] for team in members])
    return _are_partners(table)[place] if alike.all() else alike


def summarise(table: Table, batches: Iterable[Sequence[Side]], self_play: bool, peeked: bool = False) -> Summary:
    """How an agent did, in the same memory for any number of games. A batch has the same deals in each lineup."""
    margin, points, imps, wins, sweeps = PerHand(), PerHand(), PerHand(), Moments(), Moments()
    own_forfeits = all_forfeits = 0
    lengths = Moments()
    # If an agent plays alike in every rotation against copies of itself, its margin of zero is no coincidence.
    exactly_zero = self_play and len(table.teams) > 1
    for sides in batches:
        margin.add(np.sum([lead_totals(table, *side) for side in sides], axis=0))
        points.add(np.sum([_point_totals(table, *side) for side in sides], axis=0))
        wins.add(_mean_over_seats([_wins(table, played)[..., own] for played, own in sides]))
        sweeps.add(_mean_over_seats([_sweeps(table, played)[..., own] for played, own in sides]))
        for played, own in sides:
            if _imp_scale(table):
                imps.add(_imp_totals(table, played, own))
            lengths.add(hands_counted(table, played).mean(axis=1))
            offenders = played.forfeits[played.forfeits != NO_FORFEIT]
            own_forfeits, all_forfeits = own_forfeits + int(own[offenders].sum()), all_forfeits + len(offenders)
            exactly_zero = exactly_zero and bool((played.moves == played.moves[:, :1]).all())
    has_sweeps, surprise = table.description.sweep_score is not None, surprising_margin(table, lengths.mean)
    return Summary(
        games=margin.count,
        margin=margin.mean,
        margin_ci=(0.0, 0.0) if exactly_zero and not margin.mean else mean_interval(margin, surprise),
        win_rate=wins.mean,
        win_rate_ci=rate_interval(wins),
        sweep_rate=sweeps.mean if has_sweeps else None,
        sweep_rate_ci=rate_interval(sweeps) if has_sweeps else None,
        forfeits=own_forfeits,
        opponent_forfeits=all_forfeits - own_forfeits,
        points=points.mean,
        points_ci=mean_interval(points, surprise),
        imps=imps.mean if imps.count else None,
        imps_ci=mean_interval(imps, len(_imp_scale(table)) / 2 / math.sqrt(lengths.mean)) if imps.count else None,
        peeked=peeked,
    )


def _mean_over_seats(shares: Sequence[Floats]) -> Floats:
    """[games], from each lineup's [games, rotations, places]."""
    return np.asarray(np.hstack([share.reshape(len(share), -1) for share in shares]).mean(axis=1))


def lead_totals(table: Table, played: PlayedGames, own: Flags) -> Floats:
    """[games, 4], for `PerHand`: the scores and the hands of the agent's seats, and then those of the others."""
    totals, hands = _with_forfeits(table, played).sum(axis=2), hands_counted(table, played).sum(axis=1)
    totals -= _offenders(table, played) * table.description.score_unit  # a forfeit is worse than any way of playing on
    own_total, their_total = (totals[..., places].sum(axis=(1, 2)) for places in (own, ~own))
    units = hands * table.description.score_unit
    return np.column_stack([own_total, units * own.sum(), their_total, units * max((~own).sum(), 1)])


def margins(table: Table, played: PlayedGames) -> Floats:
    """[games, agents]: points per hand ahead of the other teams' mean, as `margin` pays them, forfeits included."""
    total, hands, minus, its_hands = np.transpose([lead_totals(table, played, team) for team in _are_partners(table)])
    return np.asarray(total / hands - minus / its_hands)


def win_shares(table: Table, played: PlayedGames) -> Floats:
    """[games, agents]: the share of the rotations won."""
    return np.asarray(_wins(table, played).mean(axis=1))


def surprising_margin(table: Table, hands: float | None = None) -> float:
    """How far from the mean the imaginary game of an interval lies.

    It is the worst margin that a hand can give, for one team's turn in the seats. Like the spread of a game's margin,
    it shrinks with the square root of the number of hands, which is by default the table's.
    """
    setup, teams = table.setup, len(table.teams)
    widest = abs(setup.worst_margin) / teams if teams > 1 else (setup.highest_score - setup.lowest_score) / 2
    return widest / math.sqrt(hands or table.num_hands)


def _point_totals(table: Table, played: PlayedGames, own: Flags) -> Floats:
    """[games, 4], for `PerHand`: the agent's scores in the hands that were finished."""
    total = _in_units(table, played)[..., own].sum(axis=(1, 2, 3))
    units = np.isfinite(played.hand_scores[..., own]).sum(axis=(1, 2, 3)) * table.description.score_unit
    return np.column_stack([total, units, np.zeros(len(total)), np.ones(len(total))])


def _imp_totals(table: Table, played: PlayedGames, own: Flags) -> Floats:
    """[games, 4], for `PerHand`. A board is one deal in two rotations, with the agent's side in each direction."""
    scores = _with_forfeits(table, played) / table.description.score_unit
    leads = scores[..., own].mean(axis=3) - scores[..., ~own].mean(axis=3)  # [games, rotations, hands]
    swings, hands = leads[:, ::2] + leads[:, 1::2], hands_counted(table, played)
    boards = np.minimum(hands[:, ::2], hands[:, 1::2])  # in a game to a target, one table may stop sooner
    imps = np.sign(swings) * np.searchsorted(_imp_scale(table), np.abs(swings), side="right")
    total = (imps * (np.arange(table.num_hands) < boards[..., None])).sum(axis=(1, 2))
    return np.column_stack([total, boards.sum(axis=1), np.zeros(len(total)), np.ones(len(total))])


def _imp_scale(table: Table) -> tuple[int, ...]:
    """The least swing that is worth one IMP, two, and so on. It takes two sides to make a swing."""
    return getattr(table.description.trick_game, "imps", ()) if len(table.teams) == 2 else ()


def _wins(table: Table, played: PlayedGames) -> Floats:
    """[games, rotations, agents]: each one's share of the win. After a forfeit, the other teams share it."""
    totals, offenders = table.setup.score_sign * _in_units(table, played).sum(axis=2), _offenders(table, played)
    winners = np.where(offenders.any(axis=2, keepdims=True), ~offenders, totals == totals.max(axis=2, keepdims=True))
    return np.asarray(winners / np.maximum(winners.sum(axis=2, keepdims=True) / len(table.teams[0]), 1))


def _sweeps(table: Table, played: PlayedGames) -> Floats:
    """[games, rotations, agents]: the share of the hands swept."""
    scores = played.hand_scores
    others_paid = (scores == table.description.sweep_score).sum(axis=3, keepdims=True) == table.num_players - 1
    return np.asarray(((scores == 0) & others_paid).mean(axis=2))


def _in_units(table: Table, played: PlayedGames) -> Floats:
    """[games, rotations, hands, agents]: the scores as whole numbers, so that ties are exact. Unplayed hands have 0."""
    return np.asarray(np.rint(np.nan_to_num(played.hand_scores) * table.description.score_unit))


def _with_forfeits(table: Table, played: PlayedGames) -> Floats:
    """The same with higher as better, and with the worst margin for each hand that an agent's forfeit cut off."""
    lost = np.isnan(played.hand_scores) & _offenders(table, played)[:, :, None]
    worst = table.setup.worst_margin * table.description.score_unit
    return np.asarray(table.setup.score_sign * _in_units(table, played) + worst * lost)


def hands_counted(table: Table, played: PlayedGames) -> Integers:
    """[games, rotations]: the hands that count. A forfeit loses all that the game could have had."""
    finished = np.isfinite(played.hand_scores[..., 0]).sum(axis=2)
    return np.where(played.forfeits == NO_FORFEIT, finished, table.num_hands)


def _offenders(table: Table, played: PlayedGames) -> Flags:
    """[games, rotations, agents]: who forfeited, and their partners."""
    return np.asarray(_are_partners(table)[played.forfeits] & (played.forfeits != NO_FORFEIT)[..., None])


def _are_partners(table: Table) -> Flags:
    """[agents, agents], true on the diagonal. Rotating the lineup keeps partners together."""
    teams = np.arange(table.num_players) % len(table.teams)
    return np.asarray(teams[:, None] == teams)
