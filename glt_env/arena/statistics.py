"""How one agent did in a match. A game, played once from every seat, is one independent sample."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..games.table import Table
from ..results.base import Result
from ..results.intervals import Interval, Moments, mean_interval, rate_interval
from ..results.tables import Row, TextTable, count_of, interval_columns, with_interval, with_intervals
from .reports import INTERVALS_NOTE
from .scoring import NO_FORFEIT, PlayedGames, margins, surprising_margin, sweep_shares, win_shares


@dataclass(frozen=True, repr=False)
class Summary(Result):
    """How one agent did. Each `_ci` is a 95% confidence interval, as (low, high)."""

    games: int
    """The number of games, each of which was played once from every seat."""
    margin: float
    """The agent's score minus the other players' mean, in points per hand. Higher is better in every game."""
    margin_ci: Interval
    """Infinite after a single game."""
    win_rate: float
    """The share of games won. A shared win counts as its share."""
    win_rate_ci: Interval
    sweep_rate: float | None
    """The share of hands that the agent swept, or None under rules without sweeps."""
    sweep_rate_ci: Interval | None
    forfeits: int = 0
    """How many times the agent forfeited, under `on_illegal="forfeit"`. Each game is one chance from every seat."""
    opponent_forfeits: int = 0
    """How many times another player forfeited."""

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
        text = (
            f"margin {self.margin:+z.2f} points a hand (95%: {self.margin_ci[0]:+z.2f} to {self.margin_ci[1]:+z.2f}), "
            f"win rate {self.win_rate:.1%} ({self.win_rate_ci[0]:.1%} to {self.win_rate_ci[1]:.1%}), "
            f"{count_of(self.games, 'game')}"
        )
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
        "Margin": with_intervals([(each.margin, each.margin_ci) for each in summaries]),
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
    return "" if rate is None or ends is None else with_interval(100 * rate, (100 * ends[0], 100 * ends[1]), ".1f")


class Tally:
    """Running sums for the agent at one place in a lineup, in the same memory for any number of games."""

    def __init__(self, table: Table, place: int, self_play: bool) -> None:
        self._table, self._place, self._self_play = table, place, self_play
        self._margins, self._wins, self._sweeps = Moments(), Moments(), Moments()
        self._own_forfeits = self._all_forfeits = 0

    def add(self, played: PlayedGames) -> None:
        self._margins.add(margins(self._table, played)[:, self._place])
        self._wins.add(win_shares(self._table, played)[:, self._place])
        self._sweeps.add(sweep_shares(self._table, played)[:, self._place])
        self._own_forfeits += int((played.forfeits == self._place).sum())
        self._all_forfeits += int((played.forfeits != NO_FORFEIT).sum())

    def summary(self) -> Summary:
        has_sweeps = self._table.description.sweep_score is not None
        # Against copies of itself an agent's true margin is zero, so a zero in every game is no coincidence.
        exactly_zero = self._self_play and self._margins.total_of_squares == 0
        return Summary(
            games=self._margins.count,
            margin=self._margins.mean,
            margin_ci=(0.0, 0.0) if exactly_zero else mean_interval(self._margins, surprising_margin(self._table)),
            win_rate=self._wins.mean,
            win_rate_ci=rate_interval(self._wins),
            sweep_rate=self._sweeps.mean if has_sweeps else None,
            sweep_rate_ci=rate_interval(self._sweeps) if has_sweeps else None,
            forfeits=self._own_forfeits,
            opponent_forfeits=self._all_forfeits - self._own_forfeits,
        )
